//! Loads the network that is built into the program, and runs it.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow};
use rten::{ModelOptions, RunOptions, ThreadPool, Value};
use rustc_hash::FxHashMap;

const WEIGHTS: &[u8] = include_bytes!("../../../../../assets/detector/network.onnx");
/// The name of the feature for each row of the network's table, but for the first row.
pub const FEATURES: &str = include_str!("../../../../../assets/detector/network-features.txt");
/// The first row is all zeros. It fills up the words that have fewer features than others.
const PADDING: i32 = 0;

static NETWORK: LazyLock<Result<OrderNetwork>> = LazyLock::new(OrderNetwork::load);

/// Returns the log-odds, for each row of features, that an order is given there.
pub fn scores(rows: &[Vec<String>], heading: Vec<String>) -> Result<Vec<f32>> {
    let network = NETWORK.as_ref().map_err(|error| anyhow!("{error:#}"))?;
    network.run(rows, heading)
}

struct OrderNetwork {
    model: rten::Model,
    feature_ids: FxHashMap<&'static str, i32>,
    /// The pool has one thread, because a sentence is too little work to split.
    pool: Arc<ThreadPool>,
}

impl OrderNetwork {
    fn load() -> Result<Self> {
        // Naming the model's operators keeps all others out of the binary.
        let operators = rten::op_registry!(
            Add,
            Cast,
            Gather,
            LayerNormalization,
            LSTM,
            MatMul,
            ReduceSum,
            Relu,
            Reshape
        );
        Ok(Self {
            model: ModelOptions::with_ops(operators).load_static_slice(WEIGHTS)?,
            feature_ids: FEATURES.lines().zip(PADDING + 1..).collect(),
            pool: Arc::new(ThreadPool::with_num_threads(1)),
        })
    }

    fn run(&self, rows: &[Vec<String>], heading: Vec<String>) -> Result<Vec<f32>> {
        let inputs = vec![
            (self.model.node_id("words")?, self.ids(rows)?.into()),
            (self.model.node_id("heading")?, self.ids(&[heading])?.into()),
        ];
        let output = self.model.node_id("scores")?;
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(&self.pool)));
        let [scores] = self.model.run_n(inputs, [output], Some(options))?;
        let (_shape, scores) = scores.into_shape_vec::<f32, 3>()?;
        Ok(scores)
    }

    /// Makes a table of feature ids, which is a batch of one text.
    fn ids(&self, rows: &[Vec<String>]) -> Result<Value> {
        let width = rows.iter().map(Vec::len).max().unwrap_or_default();
        let mut ids = Vec::with_capacity(rows.len() * width);
        for row in rows {
            let row_end = ids.len() + width;
            ids.extend(row.iter().filter_map(|name| self.feature_ids.get(&**name)));
            ids.resize(row_end, PADDING);
        }
        Ok(Value::from_shape([rows.len(), 1, width], ids)?)
    }
}
