//! Loads the all-MiniLM-L6-v2 model, and turns texts into vectors with it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use rten::{ModelOptions, RunOptions, ThreadPool, Value};

use super::files::{ModelFile, VOCABULARY, WEIGHTS};
use super::tokenizer::Tokenizer;
use super::vector::{DIMENSIONS, Embedding};

const REPAIR_ADVICE: &str = "run `mudpuppy memory model pull`";

/// The loaded model, which runs in this process.
pub struct EmbeddingModel {
    network: rten::Model,
    tokenizer: Tokenizer,
    /// The pool has one thread. A sentence is too little work to split, and the agent needs the
    /// other cores.
    pool: Arc<ThreadPool>,
}

impl EmbeddingModel {
    /// Loads the model from `folder`. Fails with advice if a file is missing or damaged.
    pub fn load(folder: &Path) -> Result<Self> {
        let weights = verified_path(&WEIGHTS, folder)?;
        let vocabulary = verified_path(&VOCABULARY, folder)?;
        let json = fs::read(&vocabulary).with_context(|| cannot_load(&vocabulary))?;
        let tokenizer = serde_json::from_slice(&json).with_context(|| cannot_load(&vocabulary))?;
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
            .load_file(&weights)
            .with_context(|| cannot_load(&weights))?;
        Ok(Self {
            network,
            tokenizer,
            pool: Arc::new(ThreadPool::with_num_threads(1)),
        })
    }

    /// Returns the vector of a text. Only its first 256 tokens count, about 200 English words.
    pub fn embed(&self, text: &str) -> Result<Embedding> {
        let encoded = self.tokenizer.encode(text);
        let token_vectors = self
            .run(encoded.token_ids)
            .context("the embedding model failed; search by keyword, and report this as a bug")?;
        // A text's vector is the mean of its tokens' vectors. Their sum has the same direction.
        let mut sum = [0.0; DIMENSIONS];
        for token_vector in token_vectors.chunks_exact(DIMENSIONS) {
            for (total, value) in sum.iter_mut().zip(token_vector) {
                *total += value;
            }
        }
        Ok(Embedding::quantize(&sum, encoded.unfamiliar_words))
    }

    /// Runs the network, and returns the vectors of all tokens one after the other.
    fn run(&self, token_ids: Vec<i32>) -> Result<Vec<f32>> {
        let count = token_ids.len();
        let mut inputs = Vec::new();
        // The input is a batch of one text, with no padding and no second sentence.
        for (name, row) in [
            ("input_ids", token_ids),
            ("attention_mask", vec![1; count]),
            ("token_type_ids", vec![0; count]),
        ] {
            let tensor = Value::from_shape([1, count], row)?;
            inputs.push((self.network.node_id(name)?, tensor.into()));
        }
        let output_id = self.network.node_id("last_hidden_state")?;
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(&self.pool)));
        let [output] = self.network.run_n(inputs, [output_id], Some(options))?;
        let (_shape, values) = output.into_shape_vec::<f32, 3>()?;
        Ok(values)
    }
}

/// Returns the path of a file whose checksum is right. Checking on every load keeps a damaged file
/// from reaching the parser or giving wrong vectors.
fn verified_path(file: &ModelFile, folder: &Path) -> Result<PathBuf> {
    let path = file.path_in(folder);
    let matches = file.matches(&path).with_context(|| cannot_load(&path))?;
    ensure!(
        matches,
        "{} is damaged or belongs to another model; {REPAIR_ADVICE}",
        path.display()
    );
    Ok(path)
}

fn cannot_load(path: &Path) -> String {
    format!("cannot load {} ({REPAIR_ADVICE})", path.display())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_or_damaged_file_is_an_error_that_says_what_to_do() {
        let folder = tempfile::tempdir().unwrap();
        let error = || {
            EmbeddingModel::load(folder.path())
                .err()
                .unwrap()
                .to_string()
        };
        assert!(error().starts_with("cannot load"));
        assert!(error().contains(REPAIR_ADVICE));

        fs::write(folder.path().join("model_quantized.onnx"), "not a model").unwrap();
        assert!(error().contains("damaged"));
        assert!(error().contains(REPAIR_ADVICE));
    }

    #[test]
    fn a_model_can_move_to_another_thread() {
        fn assert_send<T: Send>() {}
        assert_send::<EmbeddingModel>();
    }
}
