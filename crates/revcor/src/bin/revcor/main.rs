//! The `revcor` command.

mod terminal;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use revcor::export::Export;
use revcor::import::{BubblesImport, MatrixImport};
use revcor::{Kind, Monitor, NewStudy, Paper, Reproduction, Simulation, Study};
use terminal::Terminal;

/// Shows what a person, or a model, looks for when they categorise something
#[derive(Parser)]
#[command(name = "revcor", version, allow_negative_numbers = true)]
enum Command {
    /// Make a small study, simulate it and analyse it
    Demo {
        /// The folder for it [default: revcor-demo]
        dir: Option<PathBuf>,
    },
    /// Make a study that runs as it is
    New {
        /// The kind of study
        kind: Kind,
        /// The folder for it
        dir: PathBuf,
        #[command(flatten)]
        options: NewStudy,
    },
    /// Validate a study, and show sample stimuli, clipping and the expected duration
    Check {
        /// The study's folder
        dir: PathBuf,
    },
    /// Run model observers
    Simulate {
        /// The study's folder
        dir: PathBuf,
        #[command(flatten)]
        options: Simulation,
    },
    /// Make a study from trials that were run elsewhere
    #[command(subcommand)]
    Import(Import),
    /// Write a study's stimuli or trials for other programs
    Export {
        /// The study's folder
        dir: PathBuf,
        #[command(flatten)]
        options: Export,
    },
    /// Make the images, run the tests and write the report
    #[command(alias = "analyse")]
    Analyze {
        /// The study's folder
        dir: PathBuf,
    },
    /// Run a paper's simulations, and set its numbers beside ours
    Reproduce {
        /// The paper
        paper: Paper,
        /// The folder for its studies and the report
        dir: PathBuf,
        #[command(flatten)]
        options: Reproduction,
    },
}

#[derive(Subcommand)]
enum Import {
    /// Any additive noise as a NumPy array, with a table of responses
    Matrix {
        /// The folder for the study
        dir: PathBuf,
        #[command(flatten)]
        options: MatrixImport,
    },
    /// Bubble positions and accuracy
    Bubbles {
        /// The folder for the study
        dir: PathBuf,
        #[command(flatten)]
        options: BubblesImport,
    },
}

fn run(command: Command, monitor: &dyn Monitor) -> revcor::Result<()> {
    match command {
        Command::Demo { dir } => revcor::demo(dir.as_deref(), monitor).map(drop),
        Command::New { kind, dir, options } => revcor::create(kind, &dir, &options, monitor),
        Command::Check { dir } => revcor::check(&Study::open(&dir)?, monitor),
        Command::Simulate { dir, options } => revcor::simulate(&Study::open(&dir)?, &options, monitor),
        Command::Import(Import::Matrix { dir, options }) => revcor::import::matrix(&dir, &options, monitor),
        Command::Import(Import::Bubbles { dir, options }) => revcor::import::bubbles(&dir, &options, monitor),
        Command::Export { dir, options } => revcor::export::export(&Study::open(&dir)?, &options, monitor),
        Command::Reproduce { paper, dir, options } => {
            revcor::reproduce(paper, &dir, &options, monitor).map(drop)
        }
        Command::Analyze { dir } => revcor::analyze(&Study::open(&dir)?, monitor).map(drop),
    }
}

fn main() -> ExitCode {
    let (command, terminal) = (Command::parse(), Terminal::new());
    // On one of the pool's own threads, parallel steps start without waking and waiting for another.
    match rayon::scope(|_| run(command, &terminal)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal.print(std::io::stderr(), &format!("error: {error}"));
            ExitCode::FAILURE
        }
    }
}
