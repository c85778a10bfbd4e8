//! Reading files as people save them, and writing them whole or not at all.

mod error;
mod lock;
mod read;
mod staging;
mod toml;
mod write;

pub use self::error::Error;
pub use self::lock::Lock;
pub use self::read::{
    MAX_TEXT_BYTES, decode_text, folder_of, names_in, open, read_text, read_undecoded, same_text,
};
pub use self::staging::Staging;
pub use self::toml::{Version1, parse_toml};
pub use self::write::{
    HeldSignals, create_atomically, guard_writes_with, is_stream, uninterrupted, write_atomically,
};
