//! What Megatron-LM, NeMo, Megatron-Bridge, Primus, torchtitan, PaxML, MaxText and DeepSpeed print
//! while they train, and what is printed when a job dies.
//!
//! ```
//! use logging_parsers::console::{Framework, Kind, Parser};
//!
//! let mut events = Vec::new();
//! let mut parser = Parser::new();
//! parser.feed(b"completed step: 11, seconds: 4.2", |event| events.push(event));
//! parser.feed(b"50, TFLOP/s/device: 150.0, loss: 7.5\n", |event| events.push(event));
//! parser.finish(|event| events.push(event));
//!
//! assert_eq!(events[0].framework, Framework::MaxText);
//! let Kind::Step(step) = &events[0].kind else { unreachable!() };
//! assert_eq!((step.number, step.seconds), (Some(12), Some(4.25)));
//! ```

mod clock;
mod deepspeed;
mod echo;
mod event;
mod failure;
mod fields;
mod maxtext;
mod megatron;
mod nemo;
mod parser;
mod paxml;
mod torchtitan;

pub use event::{Event, Failure, Framework, Kind, Step};
pub use parser::{MAX_LINE_BYTES, Parser};
