//! The findings about configs.

use crate::finding::codes;

codes! {
    FP8_WITHOUT_ENGINE: Warning "fp8-without-transformer-engine",
        "A config asks for FP8 or FP4 in layers that cannot run it.",
        "Only Transformer Engine's layers have the low formats. NeMo needs `transformer_engine: \
         true` beside `fp8: true`, and Megatron-LM needs `--transformer-impl \
         transformer_engine`. Depending on the release, the job otherwise stops or runs in 16 \
         bits; the estimate is for 16 bits.";

    WITHOUT_ENGINE: Warning "mcore-without-transformer-engine",
        "A config selects Megatron Core's slow, unfused layers.",
        "`mcore_gpt: true` alone, like `--transformer-impl local`, builds the model from plain \
         PyTorch layers, without fused attention and without FP8. Set `transformer_engine: \
         true`.";

    FP8_OFF: Note "fp8-format-without-fp8",
        "A config names an FP8 format but leaves FP8 off.",
        "`fp8_hybrid` and `fp8_e4m3` only choose the format; `fp8` is the switch. Many \
         published configs have `fp8_hybrid: True` beside `fp8: False`, and train in BF16. Set \
         `fp8: true` to use it.";

    BATCH_IDENTITY: Warning "batch-identity",
        "A DeepSpeed config's batch sizes do not multiply out.",
        "DeepSpeed refuses to start unless train_batch_size = train_micro_batch_size_per_gpu x \
         gradient_accumulation_steps x the data-parallel size, which is the number of \
         accelerators over the model-parallel sizes. Leave one of the three out and DeepSpeed \
         works it out.";

    LARGER_MICRO_BATCH: Note "larger-micro-batch",
        "A larger micro-batch would fit and be faster.",
        "Larger micro-batches make larger matrix multiplications and fewer launches, at the \
         cost of activation memory and, with a pipeline, a larger bubble. The estimate is \
         repeated for each larger size that the batch allows, and the fastest that fits with a \
         margin is named. Try it in a short run.";

    WILL_NOT_START: Warning "config-contradiction",
        "A config holds settings that its framework refuses together.",
        "The framework checks this when it starts and stops with an error, which costs a turn \
         in the queue. The message names the settings; change one of them.";

    NO_EFFECT: Note "setting-without-effect",
        "A setting does nothing, because the switch that it depends on is off.",
        "Some settings are read only if another is on: --num-query-groups needs \
         --group-query-attention, and a recompute method needs a granularity. The estimate \
         follows what the framework would do, not what the setting suggests.";

    NOT_MODELLED: Warning "setting-not-modelled",
        "A config does something that the estimate leaves out, or that is not understood.",
        "Every setting of a config is used, known to have no bearing on time or memory, or named. \
         For a setting whose effect is known, such as a batch that ramps up, the message says \
         which way the estimate errs. A setting that no list knows may be misspelt, or belong to \
         a fork or a newer release. The lists are in sim/settings/, and --data adds to them.";

    KERNEL_SETTINGS: Note "kernel-settings",
        "A config tunes kernels or buffers, which the estimate takes to be the usual ones.",
        "Fusions, bucket sizes and the variables of libraries change a step by a few percent \
         each. The simulator has no input for them: they are part of what its range covers. To \
         capture their effect, give the log of a short run with --measured.";

    INFERRED: Note "value-inferred",
        "A value that the config does not state is taken from a known name or shape.",
        "A vocabulary is that of the tokenizer which the config names, or of a listed model of \
         the same shape. A model that the config only names is the listed one of that name. If \
         yours differs, give the value with its flag.";

    PARTLY_READ: Warning "config-partly-read",
        "Reading a script cannot tell all that running it would do.",
        "Shell is read, never run, and as if in an empty environment. A sourced file that is \
         missing, a variable that comes from outside and a choice between several launch \
         commands may each change the values. Check the table of sources, and correct any value \
         with its flag.";

    OVERRIDDEN: Note "config-overridden",
        "Two sources give different values for one input.",
        "Of several --config files a later one overrides an earlier one, and a flag overrides them \
         all, except that `inspect` goes by the benchmark and the batch size that an mllog \
         records. A config's model sizes override those of the benchmark, so the estimate then is \
         not for the benchmark's model.";
}
