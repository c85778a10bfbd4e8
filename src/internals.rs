//! Entry points for benchmarks and fuzz targets. Nothing here is stable.

/// Feeds a log to the console parser and on through all of `inspect`. Gives its text and its JSON.
pub fn inspect_log(bytes: &[u8]) -> anyhow::Result<String> {
    let catalog = crate::catalog::Catalog::load(None)?;
    let inspector = crate::inspect::Inspector::new(&catalog, Default::default())?;
    let reading = inspector.read_from(bytes, "log".as_ref())?;
    let inspection = inspector.inspect(&reading, reading.stage())?;
    Ok(crate::report::inspection::render(&inspection, &inspection.findings)
        + &crate::report::json::render(&inspection)?)
}

/// Counts the events that the console parser alone finds.
pub fn parse_console(bytes: &[u8]) -> usize {
    let (mut parser, mut count) = (logging_parsers::console::Parser::new(), 0);
    parser.feed(bytes, |_| count += 1);
    parser.finish(|_| count += 1);
    count
}

/// Reads text as a config called `name`, whose ending picks JSON, YAML or shell. No file is opened.
/// Gives the number of values found.
pub fn parse_config(text: &str, name: &str) -> anyhow::Result<usize> {
    use crate::sim::config::{Context, Files, Merged};
    let catalog = crate::catalog::Catalog::load(None)?;
    let config = Context::new(&catalog, None, Files::NONE)?.read_text(text, name)?;
    Ok(Merged::new([&config], Default::default()).values.len())
}

/// The simulator.
pub mod sim {
    use anyhow::{Context, Result};

    use crate::catalog::Catalog;
    use crate::sim::plan::Options;
    use crate::sim::{Request, Simulator};

    /// A loaded simulator and one question for it.
    pub struct Bench(Simulator<'static>, Request);

    impl Bench {
        /// `inputs` are `name=value` words.
        pub fn new(inputs: &str) -> Result<Self> {
            let mut request = Request::default();
            for word in inputs.split_whitespace() {
                let (name, value) = word.split_once('=').context("expected name=value")?;
                request.set(name, value)?;
            }
            Ok(Self(Simulator::load(Box::leak(Box::new(Catalog::load(None)?)), &[], None)?, request))
        }

        /// Resolves the request and works out its whole estimate.
        pub fn estimate(&self) -> Result<impl Sized> {
            self.0.estimate(&self.1)
        }

        /// Searches everything that the request leaves open.
        pub fn plan(&self) -> Result<impl Sized> {
            self.0.plan(&self.1, &Options { counts: Vec::new(), target_minutes: None, top: 5 })
        }
    }
}
