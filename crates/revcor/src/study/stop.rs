//! `[stop]`: the rule that ends a session once the image is precise enough.

use revcor_core::{Options, PrecisionGauge, SPENT, StoppingTarget};

use super::Study;
use super::design::Source;
use super::loader::{CHANGE_IT, Loader};
use super::settings::StopSettings;
use crate::error::Blame;
use crate::wording::{rounded, thousands};
use crate::{Error, Result};

const USUAL_LEAST: usize = 100;

impl Loader<'_> {
    /// Checks the rule, and gives it to the study's sessions.
    pub fn stop(&self, source: &mut Source, options: &mut Options) -> Result<()> {
        let refuse = |cause: &str| Err(Error::input(self.place("stop"), cause, "Remove [stop]"));
        let Source::Own(stimuli) = source else {
            let cause = "this study was imported, so it has no sessions to end";
            return if self.settings.stop.is_some() { refuse(cause) } else { Ok(()) };
        };
        // People who joined under a rule keep it, even if it has been removed since.
        stimuli.schedule.gauge = PrecisionGauge::new(options.clone());
        let Some(StopSettings { precision, least }) = self.settings.stop else { return Ok(()) };
        if stimuli.schedule.has_episodes() {
            return refuse("classic and TD Bubbles run in episodes, which the rule would cut short");
        }
        let target =
            StoppingTarget::new(precision, least.unwrap_or(USUAL_LEAST.min(stimuli.trials)), stimuli.trials);
        let target = target.blame(self.place("stop"), CHANGE_IT)?;
        (stimuli.schedule.stop, options.shortest_session) = (Some(target), Some(target.least()));
        Ok(())
    }
}

impl Study {
    /// The stopping rule in words, for `check` and the methods paragraph.
    pub(crate) fn describe_stop(&self) -> Option<String> {
        let stimuli = self.design.stimuli()?;
        let target = stimuli.schedule.stop?;
        Some(format!(
            "Sessions have {} to {} trials. One ends early when the participant's image has an estimated correlation \
             of {} with their true image, and a sequential test (an e-value over {}) shows that their answers depend \
             on the noise. This adds at most {} percentage points for each participant to a test's false-alarm rate. \
             In a group's images, every participant counts equally, however long their session.",
            thousands(target.least()),
            thousands(stimuli.trials),
            target.precision(),
            thousands(SPENT.recip().round() as usize),
            rounded(100.0 * SPENT),
        ))
    }
}
