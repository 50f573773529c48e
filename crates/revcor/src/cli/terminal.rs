//! Results go to standard output; progress and warnings go to standard error.

use std::io::{Write, stderr, stdout};
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::context::locked;
use crate::{Event, Monitor, Result};

pub struct Terminal {
    bar: ProgressBar,
    /// Warnings often remark on the result, so they wait for it, or for the next long step or notice.
    warnings: Mutex<Vec<String>>,
    /// A server has no result to wait for.
    warns_at_once: bool,
}

impl Terminal {
    pub fn new(warns_at_once: bool) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta:>4}")
            .expect("a valid template");
        Self { bar: ProgressBar::hidden().with_style(style), warnings: Mutex::default(), warns_at_once }
    }

    /// Prints the command's result or its error.
    pub fn finish(&self, outcome: &Result<String>) {
        outcome.iter().flat_map(|text| text.lines()).for_each(|line| self.print(stdout(), line));
        self.print_warnings();
        if let Err(error) = outcome {
            self.print(stderr(), &format!("error: {error}"));
        }
    }

    fn print_warnings(&self) {
        let mut warnings = locked(&self.warnings);
        warnings.drain(..).for_each(|warning| self.print(stderr(), &format!("warning: {warning}")));
    }

    /// Prints a line in place of the bar. A reader that has gone away, such as `head`, is no failure.
    fn print(&self, mut stream: impl Write, line: &str) {
        self.bar.finish_and_clear();
        // Names come from users' files, and must not steer the terminal.
        drop(writeln!(stream, "{}", line.replace(char::is_control, " ")));
    }
}

impl Monitor for Terminal {
    fn receive(&self, event: Event<'_>) {
        match event {
            Event::Started { step, total } => {
                self.print_warnings();
                self.bar.set_draw_target(ProgressDrawTarget::stderr());
                self.bar.set_length(total as u64);
                self.bar.set_message(step.to_owned());
                self.bar.reset();
            }
            Event::Advanced(units) => self.bar.inc(units as u64),
            Event::Notice(line) => {
                self.print_warnings();
                self.print(stdout(), line);
            }
            Event::Warning(warning) => {
                locked(&self.warnings).push(warning.to_owned());
                if self.warns_at_once {
                    self.print_warnings();
                }
            }
        }
    }
}
