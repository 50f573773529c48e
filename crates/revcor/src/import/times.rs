//! Response times, and their unit.

use super::grid::{Field, Fields, GridLine};
use super::mapping::CommonMapping;
use super::names::{Role, Words};
use crate::Result;
use crate::files::key;

/// A column of response times, and the seconds in its unit.
pub(super) struct Times {
    pub field: Field,
    unit: f64,
}

impl Times {
    /// PsychoPy names the time after the response: `choice.rt` goes with `choice.keys`.
    pub fn find(
        fields: &Fields,
        lines: &[GridLine<'_>],
        response: &str,
        mapping: &CommonMapping,
    ) -> Result<Option<Self>> {
        let stems = response.split(',').filter_map(|name| name.rsplit_once('.'));
        let own: Vec<&Field> = stems
            .filter_map(|(stem, _)| fields.get(&format!("{stem}.rt")).or(fields.get(&format!("{stem}.time"))))
            .collect();
        let own = (!own.is_empty() && mapping.time.is_none()).then(|| Field::joined(&own));
        let others = fields.candidates(Role::Time, "--time", mapping.time.as_deref())?;
        for field in own.iter().chain(others) {
            let numbers = field.values(lines).filter(|cell| is_time(cell));
            if numbers.take(lines.len() / 2 + 1).count() > lines.len() / 2
                || mapping.time.is_some() && !mapping.is_recalled("time")
            {
                let times = lines
                    .iter()
                    .filter_map(|line| time(field, line).transpose())
                    .collect::<Result<Vec<_>>>()?;
                let is_common =
                    |test: fn(&&f64) -> bool| 20 * times.iter().filter(test).count() > times.len().max(20);
                // A spreadsheet may write 3184 as `3.184`, beside `602`.
                if is_common(|time| **time >= 100.0 && time.fract() == 0.0)
                    && is_common(|time| **time < 20.0 && time.fract() != 0.0)
                {
                    let cause = format!(
                        "the times in {} seem to be partly in seconds and partly in milliseconds",
                        field.shown()
                    );
                    return Err(fields.error(cause, "Write them in one unit, without thousands separators"));
                }
                return Ok(Some(Self {
                    field: field.clone(),
                    unit: time_unit(&field.name, times.into_iter()),
                }));
            }
        }
        Ok(None)
    }

    pub fn seconds(&self, line: &GridLine<'_>) -> Result<Option<f32>> {
        // Some programs write 0 or −1 where they measured nothing.
        Ok(time(&self.field, line)?.filter(|&time| time > 0.0).map(|time| (time * self.unit) as f32))
    }

    pub fn describe(&self) -> String {
        format!("response time: {}, in {}", self.field.shown(), if self.unit < 1.0 { "ms" } else { "s" })
    }
}

/// PsychoPy writes some times as lists, and `None` for no time.
fn time(field: &Field, line: &GridLine<'_>) -> Result<Option<f64>> {
    match (field.value(line), field.column(line)) {
        (Some("None" | "undefined" | "-" | "."), _) => Ok(None),
        (Some(text), Some(column)) if text.starts_with('[') => Ok(line.row().reals(column)?.last().copied()),
        _ => field.real(line),
    }
}

/// Whether a cell is meant as a number of seconds or milliseconds, and not as a word or a time of day.
fn is_time(cell: &str) -> bool {
    cell.contains(char::is_numeric) && !cell.contains(':')
}

/// The seconds in the unit of a column of response times: by its name or else by the size of its numbers.
fn time_unit(name: &str, times: impl Iterator<Item = f64>) -> f64 {
    /// Nobody's median response takes 50 s, or 50 ms.
    const DIVIDE: f32 = 50.0;
    let (words, key) = (Words::new(name), key(name).collect::<String>());
    let is_milliseconds = match () {
        () if words.ends_with("ms") || key == "rtms" => true,
        () if words.ends_with("s sec seconds") || key == "rts" => false,
        () => revcor_core::median(times.map(|time| time as f32)).is_some_and(|median| median > DIVIDE),
    };
    if is_milliseconds { 0.001 } else { 1.0 }
}
