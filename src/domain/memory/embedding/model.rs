//! Runs all-MiniLM-L6-v2.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use rten::{ModelOptions, RunOptions, ThreadPool, Value};

use super::files::{Pinned, VOCABULARY, WEIGHTS};
use super::tokenizer::Tokenizer;
use super::vector::{DIMENSIONS, Vector};

const REPAIR: &str = "run `mudpuppy memory model pull`";

pub struct Model {
    network: rten::Model,
    tokenizer: Tokenizer,
    /// One thread: a sentence is too little work to share out, and the agent needs the other cores.
    pool: Arc<ThreadPool>,
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        let (weights, vocabulary) = (verified(&WEIGHTS, folder)?, verified(&VOCABULARY, folder)?);
        let json = fs::read(&vocabulary).with_context(|| unreadable(&vocabulary))?;
        let tokenizer = serde_json::from_slice(&json).with_context(|| unreadable(&vocabulary))?;
        // Naming the model's operators keeps all others out of the binary.
        let operators = rten::op_registry!(
            Add,
            Cast,
            Concat,
            DequantizeLinear,
            Div,
            DynamicQuantizeLinear,
            Erf,
            Gather,
            MatMul,
            MatMulInteger,
            Mul,
            Pow,
            ReduceMean,
            Reshape,
            Shape,
            Slice,
            Softmax,
            Sqrt,
            Sub,
            Transpose,
            Unsqueeze
        );
        let network = ModelOptions::with_ops(operators)
            .prepack_weights(true)
            .load_file(&weights);
        let network = network.with_context(|| unreadable(&weights))?;
        Ok(Self {
            network,
            tokenizer,
            pool: Arc::new(ThreadPool::with_num_threads(1)),
        })
    }

    /// Reads the first 256 tokens, which is about 200 English words.
    pub fn embed(&self, text: &str) -> Result<Vector> {
        let (ids, strangeness) = self.tokenizer.encode(text);
        let states = self
            .run(ids)
            .context("the embedding model failed; search by keyword, and report this as a bug")?;
        // Mean pooling without the division, since only the direction is kept.
        let mut sum = [0.0; DIMENSIONS];
        for state in states.chunks_exact(DIMENSIONS) {
            sum.iter_mut()
                .zip(state)
                .for_each(|(sum, value)| *sum += value);
        }
        Ok(Vector::quantised(&sum, strangeness))
    }

    fn run(&self, ids: Vec<i32>) -> Result<Vec<f32>> {
        let count = ids.len();
        let mut inputs = Vec::new();
        for (name, row) in [
            ("input_ids", ids),
            ("attention_mask", vec![1; count]),
            ("token_type_ids", vec![0; count]),
        ] {
            inputs.push((
                self.network.node_id(name)?,
                Value::from_shape([1, count], row)?.into(),
            ));
        }
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(&self.pool)));
        let [states] = self.network.run_n(
            inputs,
            [self.network.node_id("last_hidden_state")?],
            Some(options),
        )?;
        Ok(states.into_shape_vec::<f32, 3>()?.1)
    }
}

/// Checked on every load, so that a damaged file never reaches the parser or yields wrong vectors.
fn verified(file: &Pinned, folder: &Path) -> Result<PathBuf> {
    let path = file.path_in(folder);
    let matches = file.matches(&path).with_context(|| unreadable(&path))?;
    ensure!(
        matches,
        "{} is damaged or belongs to another model; {REPAIR}",
        path.display()
    );
    Ok(path)
}

fn unreadable(path: &Path) -> String {
    format!("cannot load {} ({REPAIR})", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_or_damaged_file_is_an_error_that_says_what_to_do() {
        let folder = tempfile::tempdir().unwrap();
        let error = || Model::load(folder.path()).err().unwrap().to_string();
        assert!(error().starts_with("cannot load") && error().contains(REPAIR));
        fs::write(folder.path().join("model_quantized.onnx"), "not a model").unwrap();
        assert!(error().contains("damaged") && error().contains(REPAIR));
    }

    #[test]
    fn a_model_can_move_to_another_thread() {
        fn is_send<T: Send>() {}
        is_send::<Model>();
    }
}
