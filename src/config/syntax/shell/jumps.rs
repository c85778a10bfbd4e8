//! `return`, `break` and `continue`, which skip the commands behind them.

use std::rc::Rc;

use super::state::{ExitStatus, FAILURE, Jump, Shell};
use super::text::Text;
use crate::config::syntax::error::Result;

impl Shell {
    pub fn leave_function(&mut self, arguments: &[Text]) {
        let code = arguments.first().and_then(|code| self.number(code).ok());
        let status = code.map(|code| code == 0);
        // A failure that may be returned guards against a wrong call, and ours is a right one.
        if status == FAILURE && self.doubt().is_some() {
            self.may_have_failed = true;
            return;
        }
        self.returned = status;
        self.jump(Jump::Return);
    }

    pub fn leave_loop(&mut self, jump: Jump, arguments: &[Text]) {
        if self.loop_depth == 0 {
            return;
        }
        if arguments.first().is_some_and(|levels| levels.read() != "1") {
            let reason = "it stands behind a jump out of several loops, which is not followed";
            self.possible_jumps.insert(Jump::Return, reason.into());
        }
        self.jump(jump);
    }

    /// Follows the commands at whose end a `jump` lands.
    pub fn up_to(
        &mut self,
        jump: Jump,
        follow: impl FnOnce(&mut Self) -> Result<ExitStatus>,
    ) -> Result<ExitStatus> {
        let was_possible = self.possible_jumps.contains_key(&jump);
        let mut status = follow(self)?;
        if self.pending_jump == Some(jump) {
            self.pending_jump = None;
            if jump == Jump::Return {
                status = self.returned;
            }
        }
        if !was_possible && self.possible_jumps.remove(&jump).is_some() {
            status = None;
        }
        Ok(status)
    }

    /// Follows a function, a sourced file or a subshell, none of which a jump leaves.
    pub fn enclosed(
        &mut self,
        follow: impl FnOnce(&mut Self) -> Result<ExitStatus>,
    ) -> Result<ExitStatus> {
        let outer_loops = std::mem::take(&mut self.loop_depth);
        let outer_may_have_failed = std::mem::take(&mut self.may_have_failed);
        let mut status = self.up_to(Jump::Return, follow)?;
        if self.may_have_failed && status != FAILURE {
            status = None;
        }
        self.loop_depth = outer_loops;
        self.may_have_failed = outer_may_have_failed;
        Ok(status)
    }

    fn jump(&mut self, jump: Jump) {
        match self.doubt().map(Rc::clone) {
            Some(reason) => _ = self.possible_jumps.insert(jump, reason),
            None => self.pending_jump = Some(jump),
        }
    }
}
