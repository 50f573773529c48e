//! For noise in a subspace: the same analysis on the weights of the basis images.

use revcor_core::{Dataset, Findings, Options, Shape, analyse};

use super::maps::MapWriter;
use crate::Result;
use crate::figure::{MapFigure, Paint};

/// The weights' findings for each participant and then for everyone; none unless the noise has weights. They are marked
/// only where the stimulus's own signal test has passed, so they add no false alarms.
pub(super) fn analysed(
    dataset: &Dataset<'_>,
    study: &Options,
    passed: impl Iterator<Item = bool>,
) -> Result<Vec<Findings>> {
    let Some(weights) = dataset.noise.basis_weights() else { return Ok(Vec::new()) };
    // Neighbours in a basis need not be alike, so nothing is smoothed.
    let options = Options {
        seed: study.seed,
        smoothing: Some(vec![0.0]),
        shortest_session: study.shortest_session,
        ..Options::default()
    };
    let keep = |_, findings: &Findings| Result::Ok(findings.clone());
    let (mut all, overall) = analyse(&Dataset { noise: &weights, ..*dataset }, &options, &|_| (), keep)?;
    all.push(overall.findings);
    for (findings, _) in all.iter_mut().zip(passed).filter(|(_, passed)| !passed) {
        findings.maps.iter_mut().for_each(|map| map.tested.significant.fill(0));
    }
    Ok(all)
}

pub(super) fn write(weights: &Findings, mut writer: MapWriter<'_>) -> Result<()> {
    writer.scope.axes = Some(vec!["basis".to_owned()]);
    for map in &weights.maps {
        let marks: Vec<f32> = map.tested.significant.iter().map(|&mark| f32::from(mark)).collect();
        for (name, values) in
            [("weights", &map.average), ("weights_z", &map.tested.z), ("weights_significant", &marks)]
        {
            writer.array(
                name,
                map.category,
                "",
                MapFigure::new(Shape::new(values.len(), 1)?, values, Paint::Diverging),
            )?;
        }
    }
    Ok(())
}
