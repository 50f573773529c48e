//! Outlines of marked regions, along the edges of their pixels.

use revcor_core::Shape;

use super::raster::{cell_start, longest_side, reduced, resample};
use super::svg::{Area, Short, Svg};

/// Outlines +1 with a solid line and −1 with a dashed one, each on a halo that shows it on any
/// background. `weight` is the line's width, and `most_bytes` bounds the path of each sign.
pub(super) fn draw(svg: &mut Svg, marks: &[i8], shape: Shape, area: Area, weight: f64, most_bytes: usize) {
    let scale = area.width / shape.width() as f64;
    let pen = weight / scale;
    for (sign, name) in [(1, "positive"), (-1, "negative")] {
        let inside: Vec<bool> = marks.iter().map(|mark| mark.signum() == sign).collect();
        if !inside.contains(&true) {
            continue;
        }
        let data = within_budget(&inside, shape, most_bytes);
        let dashes = format!(r#" stroke-dasharray="{:.4} {:.4}""#, 2.8 * pen, 2.0 * pen);
        let dashes = if sign < 0 { &dashes } else { "" };
        svg.add(format_args!(
            r##"<g transform="translate({} {}) scale({scale:.7})" fill="none" stroke-linejoin="round">
<defs><path id="{name}" d="{data}"/></defs>
<use xlink:href="#{name}" stroke="#fff" stroke-width="{:.4}"/>
<use xlink:href="#{name}" stroke="#000" stroke-width="{pen:.4}"{dashes}/>
</g>"##,
            Short(area.left),
            Short(area.top),
            2.3 * pen,
        ));
    }
}

/// The exact outline if it fits, and otherwise that of ever larger cells that are at least half inside.
fn within_budget(inside: &[bool], shape: Shape, most_bytes: usize) -> String {
    trace(inside, shape, shape, most_bytes).unwrap_or_else(|| {
        let cover: Vec<f32> = inside.iter().map(|&inside| f32::from(inside)).collect();
        let sides = std::iter::successors(Some(longest_side(shape).div_ceil(2)), |&side| {
            (side > 1).then_some(side / 2)
        });
        let mut outlines = sides.map(|side| {
            let cells = reduced(shape, side);
            let inside: Vec<bool> =
                resample(&cover, shape, cells).iter().map(|&cover| cover >= 0.5).collect();
            trace(&inside, cells, shape, most_bytes)
        });
        outlines.find_map(|outline| outline).unwrap_or_default()
    })
}

/// Closed clockwise loops around the `cells` that are inside, in the pixel coordinates of `shape`,
/// with one command for each straight run. `None` if that takes more than `most_bytes`.
fn trace(inside: &[bool], cells: Shape, shape: Shape, most_bytes: usize) -> Option<String> {
    const EAST: (isize, isize) = (1, 0);
    let (width, height) = (cells.width() as isize, cells.height() as isize);
    let index = |x: isize, y: isize| (y * width + x) as usize;
    let is_inside = |x, y| (0..width).contains(&x) && (0..height).contains(&y) && inside[index(x, y)];
    let pixel_x = |x: isize| cell_start(x as usize, cells.width(), shape.width());
    let pixel_y = |y: isize| cell_start(y as usize, cells.height(), shape.height());
    // Every loop includes the top edge of some cell, so only those edges need remembering.
    let mut top_traced = vec![false; inside.len()];
    let mut data = String::new();
    for start in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        let ((mut x, mut y), mut heading) = (start, EAST);
        if !inside[index(x, y)] || is_inside(x, y - 1) || top_traced[index(x, y)] {
            continue;
        }
        data += &format!("M{} {}", pixel_x(x), pixel_y(y));
        loop {
            if heading == EAST {
                top_traced[index(x, y)] = true;
            }
            (x, y) = (x + heading.0, y + heading.1);
            if (x, y) == start {
                break;
            }
            let (right, left) = ((-heading.1, heading.0), (heading.1, -heading.0));
            let ahead = |side: (isize, isize)| {
                is_inside(x + (heading.0 + side.0).min(0), y + (heading.1 + side.1).min(0))
            };
            // Turning right first keeps pixels that touch only at a corner in separate loops.
            let turned = match (ahead(right), ahead(left)) {
                (false, _) => right,
                (true, true) => left,
                (true, false) => continue,
            };
            data += &if heading.1 == 0 { format!("H{}", pixel_x(x)) } else { format!("V{}", pixel_y(y)) };
            heading = turned;
        }
        data.push('z');
        if data.len() > most_bytes {
            return None;
        }
    }
    Some(data)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::figure::raster::grid;

    fn outline(rows: &[&str], most_bytes: usize) -> String {
        let inside: Vec<bool> = rows.concat().chars().map(|cell| cell == '#').collect();
        within_budget(&inside, grid(rows[0].len(), rows.len()), most_bytes)
    }

    #[test]
    fn straight_runs_are_merged() {
        assert_eq!(outline(&[".#..", ".###"], 99), "M1 0H2V1H4V2H1z");
    }

    #[test]
    fn holes_and_diagonal_neighbours_get_their_own_loops() {
        assert_eq!(outline(&["###", "#.#", "###"], 99), "M0 0H3V3H0zM1 2H2V1H1z");
        assert_eq!(outline(&["#.", ".#"], 99), "M0 0H1V1H0zM1 1H2V2H1z");
    }

    #[test]
    fn an_outline_over_budget_is_coarsened_in_place() {
        assert_eq!(outline(&["#...", "....", "..##", "..#."], 12), "M2 2H4V4H2z");
    }
}
