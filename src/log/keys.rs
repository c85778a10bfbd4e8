//! The keys of the records that describe a run.

pub const BENCHMARK_KEY: &str = "submission_benchmark";
pub const DIVISION_KEY: &str = "submission_division";
pub const EVALUATION_KEYS: [&str; 2] = ["eval_accuracy", "eval_error"];
pub const TRAIN_SAMPLES_KEY: &str = "train_samples";

/// Of the linear layers, of attention and of communication.
pub const PRECISION_KEYS: [&str; 3] = [
    "lowest_numerical_precision_in_linear",
    "lowest_numerical_precision_in_attn",
    "lowest_numerical_precision_in_comm",
];
pub const PARALLELISM_KEYS: [&str; 5] = [
    "tensor_parallelism",
    "pipeline_parallelism",
    "context_parallelism",
    "expert_parallelism",
    "micro_batch_size",
];
pub const ACCUMULATION_KEY: &str = "gradient_accumulation_steps";

const HYPERPARAMETER_PREFIXES: [&str; 4] = ["opt_", "lars_", "sgd_", "lora_"];
const OTHER_HYPERPARAMETERS: [&str; 5] = [
    ACCUMULATION_KEY,
    "max_sequence_length",
    "max_steps",
    "num_warmup_steps",
    "start_warmup_step",
];

/// Whether a key sets how the model learns. The batch size is kept apart.
pub fn is_hyperparameter(key: &str) -> bool {
    OTHER_HYPERPARAMETERS.contains(&key)
        || HYPERPARAMETER_PREFIXES
            .iter()
            .any(|prefix| key.starts_with(prefix))
}
