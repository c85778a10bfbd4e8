//! Turns Python's keywords into the API's options.

use std::str::FromStr;

use pyo3::conversion::FromPyObjectOwned;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rcp_check::{
    CheckOptions, Input, InspectOptions, Job, PlanOptions, PublishedOptions, ReferenceOptions,
};

use crate::errors::{OrRaise, input_error};

/// Every keyword of a call, by name.
#[derive(FromPyObject)]
pub struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub fn check_options(&self) -> PyResult<CheckOptions> {
        let mut options = CheckOptions::default();
        options.ruleset = self.get("ruleset")?;
        for name in self.get::<Vec<String>>("only")? {
            options.only.push(choice("only", &name)?);
        }
        options.method = self.choice("method")?;
        options.review = self.get("review")?;
        options.strict = self.get("strict")?;
        options.werror = self.get("werror")?;
        options.allow = self.get("allow")?;
        options.deny = self.get("deny")?;
        options.config = self.get("config")?;
        options.no_config = self.get("no_config")?;
        options.data = self.get("data")?;
        options.custom_rcps = self.get("custom_rcps")?;
        options.full_rcps = self.get("full_rcps")?;
        options.bert_train_samples = self.get("bert_train_samples")?;
        options.rcp_bypass = self.get("rcp_bypass")?;
        options.seed_checker_bypass = self.get("seed_checker_bypass")?;
        Ok(options)
    }

    pub fn reference_options(&self) -> PyResult<ReferenceOptions> {
        let mut options = ReferenceOptions::default();
        options.ruleset = self.get("ruleset")?;
        options.gbs = self.get("gbs")?;
        options.unpruned = self.get("unpruned")?;
        options.seed = self.get("seed")?;
        options.method = self.choice("method")?.unwrap_or_default();
        options.data = self.get("data")?;
        Ok(options)
    }

    pub fn inspect_options(&self) -> PyResult<InspectOptions> {
        let mut options = InspectOptions::default();
        options.ruleset = self.get("ruleset")?;
        options.benchmark = self.get("benchmark")?;
        options.gbs = self.get("gbs")?;
        options.count = self.get("count")?;
        options.config = self.get("config")?;
        options.strict = self.get("strict")?;
        options.data = self.get("data")?;
        Ok(options)
    }

    pub fn job(&self) -> PyResult<Job> {
        let mut job = Job::default();
        job.config = self.get("config")?;
        job.system = self.get("system")?;
        job.measured = self.get("measured")?;
        job.specs = self.get("specs")?;
        job.profile = self.get("profile")?;
        job.data = self.get("data")?;
        for (name, value) in self.get::<Vec<(String, String)>>("inputs")? {
            job.set(input_named(&name)?, value).or_raise()?;
        }
        for (name, value) in self.get::<Vec<(String, String)>>("measured_with")? {
            job.set_measured(input_named(&name)?, value).or_raise()?;
        }
        Ok(job)
    }

    pub fn plan_options(&self) -> PyResult<PlanOptions> {
        let mut options = PlanOptions::default();
        options.count = self.get("count")?;
        options.target_minutes = self.get("target_minutes")?;
        options.top = self.get("top")?;
        options.price = self.get("price")?;
        options.exhaustive = self.get("exhaustive")?;
        Ok(options)
    }

    pub fn published_options(&self) -> PyResult<PublishedOptions> {
        let mut options = PublishedOptions::default();
        options.ruleset = self.get("ruleset")?;
        options.benchmark = self.get("benchmark")?;
        options.accelerator = self.get("accelerator")?;
        options.count = self.get("count")?;
        options.submitter = self.get("submitter")?;
        options.division = self.choice("division")?;
        options.data = self.get("data")?;
        Ok(options)
    }

    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<T> {
        let value = self.0.as_any().get_item(name)?;
        value.extract::<T>().map_err(|cause| {
            let cause: PyErr = cause.into();
            let cause = cause.value(self.0.py());
            input_error(name, format!("`{name}` cannot be {value:?}: {cause}"))
        })
    }

    fn choice<T: FromStr>(&self, keyword: &str) -> PyResult<Option<T>> {
        match self.get::<Option<String>>(keyword)? {
            Some(name) => Ok(Some(choice(keyword, &name)?)),
            None => Ok(None),
        }
    }
}

fn choice<T: FromStr>(keyword: &str, name: &str) -> PyResult<T> {
    name.parse()
        .map_err(|_| input_error(keyword, format!("`{keyword}` has no choice {name:?}")))
}

fn input_named(name: &str) -> PyResult<Input> {
    Input::named(name).ok_or_else(|| PyTypeError::new_err(format!("there is no input {name:?}")))
}
