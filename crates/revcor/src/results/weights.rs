//! For noise in a subspace: the same analysis on the weights of the basis images.

use revcor_core::analysis::{Dataset, Findings, Options, analyse};
use revcor_core::noise::Noise;

use super::maps::MapWriter;
use crate::Result;

/// The weights' findings for each participant and for everyone, if the noise has weights.
pub(super) fn analysed(dataset: &Dataset<'_>, study: &Options) -> Result<Option<(Vec<Findings>, Findings)>> {
    let Noise::Gaussian(noise) = dataset.noise else { return Ok(None) };
    let Some(weights) = noise.weights() else { return Ok(None) };
    // Neighbours in a basis need not be alike, so nothing is smoothed.
    let options = Options {
        seed: study.seed,
        smoothing: Some(vec![0.0]),
        shortest_session: study.shortest_session,
        ..Options::default()
    };
    let keep = |_, findings: &Findings| Result::Ok(findings.clone());
    let (each, overall) =
        analyse(&Dataset { noise: &Noise::Gaussian(weights), ..*dataset }, &options, &|_| (), keep)?;
    Ok(Some((each, overall.findings)))
}

/// Weights are marked only where the stimulus's own signal test has passed, so they add no false alarms.
pub(super) fn write(weights: &mut Findings, found_signal: bool, writer: &mut MapWriter<'_>) -> Result<()> {
    for map in &mut weights.maps {
        map.tested.significant.iter_mut().for_each(|mark| *mark *= i8::from(found_signal));
        let marks: Vec<f32> = map.tested.significant.iter().map(|&mark| f32::from(mark)).collect();
        for (name, values) in
            [("weights", &map.average), ("weights_z", &map.tested.z), ("weights_significant", &marks)]
        {
            writer.line(name, map.category, values)?;
        }
    }
    Ok(())
}
