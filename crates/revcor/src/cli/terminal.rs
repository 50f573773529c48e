//! Results go to standard output; progress and warnings go to standard error.

use std::io::Write;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::Monitor;

pub struct Terminal {
    bar: ProgressBar,
}

impl Terminal {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}% {eta:>4}")
            .expect("a valid template");
        Self { bar: ProgressBar::hidden().with_style(style) }
    }

    /// Prints a line in place of the bar. A reader that has gone away, such as `head`, is no failure.
    pub fn print(&self, mut stream: impl Write, line: &str) {
        self.bar.finish_and_clear();
        // Names come from users' files, and must not steer the terminal.
        drop(writeln!(stream, "{}", line.replace(char::is_control, " ")));
    }
}

impl Monitor for Terminal {
    fn start(&self, step: &str, total: usize) {
        self.bar.set_draw_target(ProgressDrawTarget::stderr());
        self.bar.set_length(total as u64);
        self.bar.set_message(step.to_owned());
        self.bar.reset();
    }

    fn advance(&self, units: usize) {
        self.bar.inc(units as u64);
    }

    fn say(&self, line: &str) {
        self.print(std::io::stdout(), line);
    }

    fn warn(&self, warning: &str) {
        self.print(std::io::stderr(), &format!("warning: {warning}"));
    }
}
