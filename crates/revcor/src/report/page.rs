//! A self-contained page, built from blocks. All text is escaped by the template, and every figure is also
//! saved as a file.

use askama::Template;
use base64::Engine;

use crate::Result;
use crate::results::ResultsFolder;

pub(crate) const FILE: &str = "report.html";

pub(crate) struct Figure {
    uri: String,
    caption: String,
    file: String,
    is_chart: bool,
    is_wide: bool,
}

pub(crate) enum Cell {
    Text(String),
    Number(String),
    /// Addresses from [`data_uri`].
    Images(Vec<String>),
}

impl Cell {
    /// Some labels, and then numbers.
    pub fn row<L: Into<String>>(
        labels: impl IntoIterator<Item = L>,
        numbers: impl IntoIterator<Item = String>,
    ) -> Vec<Self> {
        let labels = labels.into_iter().map(|label| Self::Text(label.into()));
        labels.chain(numbers.into_iter().map(Self::Number)).collect()
    }
}

pub(crate) enum Block {
    /// The title of a further report on the same page.
    Part(String),
    Heading(String),
    /// A section that opens when its heading is clicked, and the end of one.
    Fold(String),
    FoldEnd,
    /// What the study asked, above its answer.
    Question(String),
    /// Words with their meanings.
    Key(Vec<(&'static str, String)>),
    Subheading(String),
    /// The answer in plain words, and whether it is a finding.
    Verdict(String, bool),
    Text(String),
    Warning(String),
    /// Text that is meant to be copied.
    Quote(String),
    Figures(Vec<Figure>),
    Plate(Published),
    Table(Vec<String>, Vec<Vec<Cell>>),
    References(Vec<&'static str>),
}

#[derive(Template)]
#[template(path = "report.html")]
pub(crate) struct Page<'a> {
    title: &'a str,
    folder: &'a ResultsFolder,
    blocks: Vec<Block>,
    /// Whether it is passed on without the files beside it.
    is_alone: bool,
    /// Whether headings start folded sections, and whether one is open.
    folds: bool,
    is_in_fold: bool,
}

/// How many figures stand side by side. Charts need more room than maps.
fn columns(figures: &[Figure]) -> usize {
    match figures.len() {
        2 => 2,
        count if count.is_multiple_of(4) => {
            if figures.iter().any(|figure| figure.is_chart) {
                2
            } else {
                4
            }
        }
        _ => 3,
    }
}

pub(crate) fn data_uri(svg: &str) -> String {
    format!("data:image/svg+xml;base64,{}", base64::engine::general_purpose::STANDARD.encode(svg))
}

impl<'a> Page<'a> {
    pub fn new(title: &'a str, folder: &'a ResultsFolder) -> Self {
        Self {
            title: if title.is_empty() { "revcor report" } else { title },
            folder,
            blocks: Vec::new(),
            is_alone: false,
            folds: false,
            is_in_fold: false,
        }
    }

    pub fn alone(self) -> Self {
        Self { is_alone: true, ..self }
    }

    pub fn is_alone(&self) -> bool {
        self.is_alone
    }

    pub fn folder(&self) -> &'a ResultsFolder {
        self.folder
    }

    pub fn add(&mut self, block: Block) {
        self.blocks.push(block);
    }

    /// Puts a block before all others but the question, for an answer that is known only at the end.
    pub fn lead_with(&mut self, block: Block) {
        let place = self.blocks.iter().take_while(|block| matches!(block, Block::Question(_))).count();
        self.blocks.insert(place, block);
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.close_fold();
        self.is_in_fold = self.folds;
        self.add(if self.folds { Block::Fold(text.into()) } else { Block::Heading(text.into()) });
    }

    /// From here on, sections are folded away under their headings, or are no longer.
    pub fn fold(&mut self, folds: bool) {
        self.close_fold();
        self.folds = folds;
    }

    fn close_fold(&mut self) {
        self.blocks.extend(std::mem::take(&mut self.is_in_fold).then_some(Block::FoldEnd));
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.add(Block::Text(text.into()));
    }

    pub fn table(&mut self, header: &[&str], rows: Vec<Vec<Cell>>) {
        self.add(Block::Table(header.iter().map(ToString::to_string).collect(), rows));
    }

    /// Saves a figure as `figures/name.svg`, and gives that path.
    pub(super) fn save_figure(&self, name: &str, svg: &str) -> Result<String> {
        let file = format!("figures/{name}.svg");
        self.folder.write(&file, svg).map(|()| file)
    }

    /// Saves a figure, and shows it beside the figures just before it.
    pub fn figure(&mut self, name: &str, svg: &str, caption: impl Into<String>) -> Result<()> {
        let file = self.save_figure(name, svg)?;
        let figure = Figure {
            uri: data_uri(svg),
            caption: caption.into(),
            file,
            is_chart: !svg.contains("<image"),
            is_wide: false,
        };
        match self.blocks.last_mut() {
            Some(Block::Figures(row)) => row.push(figure),
            _ => self.add(Block::Figures(vec![figure])),
        }
        Ok(())
    }

    /// The same across the whole page.
    pub fn wide_figure(&mut self, name: &str, svg: &str, caption: String) -> Result<()> {
        let figure = Figure {
            uri: data_uri(svg),
            caption,
            file: self.save_figure(name, svg)?,
            is_chart: false,
            is_wide: true,
        };
        self.add(Block::Figures(vec![figure]));
        Ok(())
    }

    /// Makes the next figure start a row.
    pub fn new_row(&mut self) {
        self.add(Block::Figures(Vec::new()));
    }

    pub fn finish(mut self) -> Result<()> {
        self.close_fold();
        self.folder.write(FILE, self.to_string())
    }
}

/// A plate as the report shows it.
pub(crate) struct Published {
    pub uri: String,
    pub caption: String,
    /// In pixels of the screen.
    pub width: f64,
    pub files: Vec<String>,
    /// Its size, and what is missing.
    pub note: String,
}
