//! The precision that the stopping rule reaches.

use revcor_core::{Expression, Gaussian, Identity, Key, Shape, Spectrum, draw_face, spots};

use crate::argument;
use crate::models::faces::{EYES, JAW, drawn};
use crate::models::stopped::{bubbles, categories, eyes_and_mouth, faces, faces_in, features};

pub fn print() {
    let (shape, key) = (Shape::new(48, 48).unwrap(), Key::named(2, "precision"));
    let in_white =
        |template: Vec<f32>| categories(Gaussian::white(shape, 0.2).unwrap(), &template, Vec::new());
    let blob = spots(shape, &[[22.0, 26.0]], 6.0);
    let stripes: Vec<f32> =
        (0..).zip(&blob).map(|(i, weight)| weight * (0.8 * (i % 48) as f32).sin()).collect();
    let ring = (0..48 * 48)
        .map(|i| f32::from((((i % 48) as f32 - 24.0).hypot((i / 48) as f32 - 24.0) - 14.0).abs() < 1.5));
    let ring: Vec<f32> = ring.collect();
    let corner = |i: usize| {
        let (x, y) = (i % 48, i / 48);
        f32::from(
            (14..19).contains(&x) && (13..37).contains(&y) || (14..34).contains(&x) && (32..37).contains(&y),
        )
    };
    let pink =
        Gaussian::filtered(shape, 0.15, &Spectrum { exponent: Some(1.0), ..Spectrum::default() }).unwrap();
    let in_pink = |template: &[f32]| categories(pink.clone(), template, Vec::new());
    let on_a_face = |window, template| faces_in((128, window), template, 20_000, key);
    let [happy, angry] = [Expression::Happy, Expression::Angry]
        .map(|look| draw_face(Identity::ALL[0], look, Shape::new(128, 128).unwrap()).grey());
    let smile = happy.iter().zip(angry).map(|(happy, angry)| happy - angry).collect();
    let studies = [
        ("White noise: three spots", in_white(eyes_and_mouth(48)), [0.6, 0.8]),
        ("White noise: a thin ring", in_white(ring.clone()), [0.6, 0.8]),
        ("White noise: a Gabor", in_white(stripes), [0.6, 0.8]),
        ("Pink noise: three spots", in_pink(&eyes_and_mouth(48)), [0.6, 0.8]),
        ("Pink noise: a thin ring", in_pink(&ring), [0.6, 0.8]),
        ("Pink noise: a letter", in_pink(&Vec::from_iter((0..48 * 48).map(corner))), [0.6, 0.8]),
        ("Two images, sinusoid noise on a face", faces(128, 20_000, key), [0.8, 0.9]),
        ("Two images: eyes and a jaw", on_a_face(None, drawn(|x, y| EYES(x, y) + JAW(x, y))), [0.7, 0.8]),
        ("Two images: the difference of two faces", on_a_face(None, smile), [0.7, 0.8]),
        ("Two images, Gabor noise on a face", on_a_face(Some(6.25), eyes_and_mouth(128)), [0.6, 0.8]),
        ("Features", features(key), [0.9, 0.97]),
        ("Bubbles", bubbles(key), [0.8, 0.9]),
    ];
    println!("| Study | Stated | Trials | Reached | Stopped early |\n|---|---|---|---|---|");
    for (name, study, targets) in studies.into_iter().filter(|study| study.0.contains(&argument(2, ""))) {
        for target in targets {
            let [trials, accuracy, stopped] = study.reached(target, (20, 30_000));
            println!("| {name} | {target} | {trials:.0} | {accuracy:.2} | {:.0}% |", 100.0 * stopped);
        }
    }
}
