//! The `revcor` command.

mod terminal;

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{CommandFactory, Parser, Subcommand};
use terminal::Terminal;

use crate::export::{Export, Format};
use crate::import::{
    ArraysImport, BubblesImport, IntervalsImport, MatrixImport, RcicrImport, ResponsesImport,
};
use crate::{
    Analyze, Kind, Monitor, NewStudy, Paper, Planning, Removal, Reproduction, Serve, Simulation, Study,
};

const FIRST_STEPS: &str = "A study from start to finish:
  revcor new two-image trust --base face.jpg
  revcor serve trust
  revcor analyze trust

`revcor COMMAND --help` explains each.";

/// Shows what a person, or a model, looks for when they categorise something
#[derive(Parser)]
#[command(name = "revcor", version, after_help = FIRST_STEPS, allow_negative_numbers = true)]
#[allow(clippy::large_enum_variant, reason = "there is one for each run")]
pub(crate) enum Command {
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
    /// Map what a network looks at in one image
    Probe {
        /// The folder for the study
        dir: PathBuf,
        #[command(flatten)]
        options: crate::Probing,
    },
    /// Find the trials and participants that a study needs
    Plan {
        /// The study's folder
        dir: PathBuf,
        #[command(flatten)]
        options: Planning,
    },
    /// Run people in a browser
    Serve {
        /// The study's folder
        dir: PathBuf,
        #[command(flatten)]
        options: Serve,
    },
    /// Erase a participant's data
    Remove {
        /// The study's folder
        dir: PathBuf,
        #[command(flatten)]
        options: Removal,
    },
    /// Put back the images and settings that people saw, after they were replaced
    Restore {
        /// The study's folder
        dir: PathBuf,
    },
    /// Bring in a study or responses from elsewhere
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
        #[command(flatten)]
        options: Analyze,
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
    /// Print a script that makes Tab complete revcor's commands and options
    #[command(after_help = "For bash, add this to ~/.bashrc:  eval \"$(revcor completions bash)\"")]
    Completions {
        /// The shell that it is for
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub(crate) enum Import {
    /// A study that rcicr made, from its .Rdata file or its seed
    Rcicr {
        /// The folder for the study
        dir: PathBuf,
        #[command(flatten)]
        options: RcicrImport,
    },
    /// Responses to the stimuli of a study, as experiment software saves them
    Responses {
        /// The study's folder
        dir: PathBuf,
        #[command(flatten)]
        options: ResponsesImport,
    },
    /// A two-interval task whose table holds the noise, such as pitch contours
    Intervals {
        /// The folder for the study
        dir: PathBuf,
        #[command(flatten)]
        options: IntervalsImport,
    },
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
    /// A channels x times array for each of a study's trials: EEG, MEG or spike counts
    Arrays {
        /// The study's folder
        dir: PathBuf,
        #[command(flatten)]
        options: ArraysImport,
    },
}

pub(crate) fn run(command: Command, monitor: &dyn Monitor) -> crate::Result<()> {
    match command {
        Command::Demo { dir } => crate::demo(dir.as_deref(), monitor).map(drop),
        Command::New { kind, dir, options } => crate::create(kind, &dir, &options, monitor),
        Command::Check { dir } => crate::check(&Study::open(&dir)?, monitor),
        Command::Simulate { dir, options } => crate::simulate(&Study::open(&dir)?, &options, monitor),
        Command::Probe { dir, options } => crate::probe(&dir, &options, monitor),
        Command::Plan { dir, options } => crate::plan(&Study::open(&dir)?, &options, monitor).map(drop),
        Command::Serve { dir, options } => crate::serve(&dir, &options, monitor),
        Command::Remove { dir, options } => crate::remove(&dir, &options, monitor),
        Command::Restore { dir } => crate::restore(&dir, monitor),
        Command::Import(Import::Rcicr { dir, options }) => crate::import::rcicr(&dir, &options, monitor),
        Command::Import(Import::Responses { dir, options }) => {
            crate::import::responses(&Study::open(&dir)?, &options, monitor)
        }
        Command::Import(Import::Intervals { dir, options }) => {
            crate::import::intervals(&dir, &options, monitor)
        }
        Command::Import(Import::Matrix { dir, options }) => crate::import::matrix(&dir, &options, monitor),
        Command::Import(Import::Bubbles { dir, options }) => crate::import::bubbles(&dir, &options, monitor),
        Command::Import(Import::Arrays { dir, options }) => {
            crate::import::arrays(&Study::open(&dir)?, &options, monitor)
        }
        Command::Export { dir, options } => {
            let open = if options.to == Format::Csv { Study::open_as_shown } else { Study::open };
            crate::export::export(&open(&dir)?, &options, monitor)
        }
        Command::Reproduce { paper, dir, options } => {
            crate::reproduce(paper, &dir, &options, monitor).map(drop)
        }
        Command::Analyze { dir, options } => crate::analyze(&Study::open(&dir)?, &options, monitor).map(drop),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "revcor", &mut script);
            String::from_utf8_lossy(&script).lines().for_each(|line| monitor.say(line));
            Ok(())
        }
    }
}

/// Runs the command line that starts with the program's name, and gives its exit status.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let (command, terminal) = (Command::parse_from(arguments), Terminal::new());
    let outcome = match command {
        // A server would keep one of the pool's threads for good.
        Command::Serve { .. } => run(command, &terminal),
        // On one of the pool's own threads, parallel steps start without waking and waiting for another.
        _ => rayon::scope(|_| run(command, &terminal)),
    };
    outcome.inspect_err(|error| terminal.print(std::io::stderr(), &format!("error: {error}"))).is_err().into()
}
