//! The number formats of a Megatron-LM job, and the layers that they need.

use crate::config::advice::{FP8_WITHOUT_ENGINE, WILL_NOT_START, WITHOUT_ENGINE};
use crate::config::frameworks::mcore;
use crate::config::reader::{Found, Reader};
use crate::job::Input;
use crate::job::terms::Precision;

const LAYER_KINDS: [&str; 2] = ["transformer_engine", "local"];

pub fn read(reader: &mut Reader<'_>) {
    mcore::precision::read_half(reader, &["bf16"], &["fp16"]);
    read_gradient_bytes(reader);
    let layers = reader.choice(Input::Precision, &["transformer_impl"], &LAYER_KINDS);
    let local = layers.filter(|layers| layers.value == "local");
    let cure = "pass --transformer-impl transformer_engine";
    match (low_precision(reader), &local) {
        (Some(low), None) => reader.set(Input::Precision, low.value, &low),
        (Some(low), Some(_)) => {
            let message = format!(
                "{} needs Transformer Engine's layers, and the local ones are selected",
                low.name
            );
            reader.advise(low.finding(FP8_WITHOUT_ENGINE, message), cure);
        }
        (None, Some(local)) => {
            let message = "the local layers are slower than Transformer Engine's";
            reader.advise(local.finding(WITHOUT_ENGINE, message), cure);
        }
        (None, None) => {}
    }
    let has_flash = reader
        .on(Input::FlashAttention, &["use_flash_attn"])
        .is_some();
    if let Some(local) = local
        && !has_flash
    {
        reader.set(Input::FlashAttention, false, &local);
    }
}

fn low_precision(reader: &mut Reader<'_>) -> Option<Found<Precision>> {
    let fp4 = mcore::precision::low_format(reader, &["fp4_format", "fp4"]);
    let fp8 = mcore::precision::low_format(reader, &["fp8_format", "fp8"]);
    let Some(fp4) = fp4 else {
        return Some(fp8?.meaning(mcore::precision::of_fp8_recipe(reader, &["fp8_recipe"])));
    };
    if fp8.is_some() {
        reader.advise(
            fp4.finding(WILL_NOT_START, "FP4 excludes FP8"),
            "keep one of them",
        );
    }
    Some(fp4.meaning(Precision::Fp4))
}

fn read_gradient_bytes(reader: &mut Reader<'_>) {
    let input = Input::GradientBytes;
    let in_fp32 = reader.on(input, &["accumulate_allreduce_grads_in_fp32"]);
    let in_bf16 = reader.on(input, &["grad_reduce_in_bf16"]);
    if let Some(found) = in_fp32 {
        reader.set(input, 4, &found);
    } else if let Some(found) = in_bf16 {
        reader.set(input, 2, &found);
    } else if reader.is(Input::Precision, Precision::Bf16) {
        reader.default(input, 4, "BF16 reduces gradients in FP32");
    } else {
        reader.default(input, 2, "gradients in 16 bits");
    }
}
