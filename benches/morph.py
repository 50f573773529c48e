"""How many trials of morph noise do what 300 of rcicr's do for two networks. docs/morph.md has the method.

`python benches/morph.py REVCOR FACES` needs torch and transformers, and downloads both networks. REVCOR is the program.
FACES has `base/f_multi_512.png`, `photos/neutral/` and `expressions/` with a folder for each expression.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from transformers import AutoModel, AutoTokenizer

Array = NDArray[np.float64]
# Gives each image's evidence for each trait.
Observer = Callable[[list[Array]], Array]

SIDE = 224
# The constants of the basis were chosen on another base, and on ten other pairs of words.
TRAITS = [
    ("friendly", "hostile"),
    ("tired", "alert"),
    ("fearful", "confident"),
    ("childlike", "mature"),
    ("intelligent", "stupid"),
    ("warm", "cold"),
]
RCICR_TRIALS, MORPH_TRIALS, DRAWS = 300, 30, 4


def read(path: Path) -> Array:
    """In grey from 0 to 1, on a square of mid-grey."""
    picture, square = Image.open(path).convert("L"), Image.new("L", (SIDE, SIDE), 128)
    picture.thumbnail((SIDE, SIDE))
    square.paste(picture, ((SIDE - picture.width) // 2, (SIDE - picture.height) // 2))
    return np.array(np.asarray(square) / 255, dtype=np.float64)


def embedder(model: torch.nn.Module, mean: float, sd: float) -> Observer:
    def embed(images: list[Array]) -> Array:
        pixels = (torch.tensor(np.stack(images), dtype=torch.float32)[:, None].repeat(1, 3, 1, 1) - mean) / sd
        with torch.no_grad(), torch.autocast("cpu", dtype=torch.bfloat16):
            found = torch.cat([model(pixel_values=batch).pooler_output.float() for batch in pixels.split(16)])
        return np.asarray(found / found.norm(dim=1, keepdim=True), dtype=float)

    return embed


def siglip() -> Observer:
    """Learnt from captions. A trait is the difference of two texts."""
    name = "google/siglip-base-patch16-224"
    model, texts = AutoModel.from_pretrained(name), [f"a photo of a {word} face." for pair in TRAITS for word in pair]
    tokens = AutoTokenizer.from_pretrained(name)(texts, padding="max_length", max_length=64, return_tensors="pt")
    words = model.text_model(**tokens).pooler_output.detach().numpy()
    words /= np.linalg.norm(words, axis=1, keepdims=True)
    embed = embedder(model.vision_model, 0.5, 0.5)
    return lambda images: embed(images) @ (words[0::2] - words[1::2]).T


def dino(faces: Path) -> Observer:
    """Learnt without words. A trait is the difference of two sets of pictures."""
    embed = embedder(AutoModel.from_pretrained("facebook/dinov2-small"), 0.45, 0.225)

    def mean(pattern: str) -> Array:
        return np.asarray(embed([read(path) for path in sorted((faces / "expressions").glob(pattern))]).mean(0))

    traits = [mean(f"{name}/*") - mean("neutral/*") for name in ("happy", "angry", "surprised", "disgusted")]
    traits.append(mean("neutral/f_*") - mean("neutral/m_*"))
    return lambda images: embed(images) @ np.transpose(traits)


def revcor(folder: Path, *words: object) -> None:
    subprocess.run([sys.argv[1], *map(str, words)], cwd=folder, check=True, capture_output=True)


def pairs(folder: Path, base: Path, noise: str, trials: int) -> list[Array]:
    """Makes a study, and gives each original and then its inverse."""
    width, height = Image.open(base).size
    size = f"{round(SIDE * width / height)}x{SIDE}"
    revcor(
        folder,
        "new",
        "two-image",
        noise,
        "--base",
        base,
        "--size",
        size,
        "--noise",
        noise,
        "--trials",
        trials,
        "--seed",
        1,
    )
    revcor(folder, "export", noise, "--to", "images", "--out", f"{noise}-set")
    names = sorted((folder / f"{noise}-set").glob("*_ori.png"))
    return [read(path) for name in names for path in (name, name.with_name(name.name.replace("_ori", "_inv")))]


def lead(observer: Observer, images: list[Array]) -> Array:
    """How much more of each trait the first of each pair has."""
    evidence = observer(images)
    return evidence[0::2] - evidence[1::2]


def answers(leads: Array, chance: np.random.Generator) -> Array:
    """With as much internal noise as external."""
    return np.where(leads + leads.std(0) * chance.standard_normal(leads.shape) > 0, 1.0, -1.0)


def scores(observer: Observer, base: Path, chance: np.random.Generator) -> tuple[Array, Array]:
    """The lead of each result over its opposite, by draw and trait, in standard deviations of sinusoid pairs."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shown = pairs(folder, base, "sinusoid", RCICR_TRIALS)
        leads, noise = lead(observer, shown), (np.array(shown[0::2]) - shown[1::2]) / 2
        plain, traits, results = np.mean(shown, 0), leads.shape[1], []
        for own in np.concatenate([answers(leads, chance).T for _ in range(DRAWS)]):
            image = np.tensordot(own, noise, 1)
            image *= np.sqrt((noise**2).mean() / (image**2).mean())
            results += [(plain + image).clip(0, 1), (plain - image).clip(0, 1)]

        given = answers(lead(observer, pairs(folder, base, "morph", DRAWS * MORPH_TRIALS)), chance)
        rows = [
            f"{trial // MORPH_TRIALS}-{trait},{trial + 1},{answer:.0f}\n"
            for (trial, trait), answer in np.ndenumerate(given)
        ]
        (folder / "in.csv").write_text("participant,stimulus,response\n" + "".join(rows))
        revcor(folder, "import", "responses", "morph", "in.csv", "--same-id", "several-people")
        for person in (f"{draw}-{trait}" for draw in range(DRAWS) for trait in range(traits)):
            revcor(folder, "export", "morph", "--to", "ratings", "--anti", "--participant", person, "--out", person)
            key = [line.split(",") for line in (folder / person / "key.csv").read_text().splitlines()[1:]]
            results += [read(folder / person / row[0]) for way in ("image", "anti") for row in key if way in row]
    found = np.diagonal((lead(observer, results) / leads.std(0)).reshape(2, DRAWS, traits, traits), axis1=2, axis2=3)
    return found[0], found[1]


def main() -> None:
    faces, chance = Path(sys.argv[2]).resolve(), np.random.default_rng(0)
    photos = sorted((faces / "photos/neutral").glob("*.png"))
    bases = [faces / "base/f_multi_512.png", photos[0], photos[-2]]
    print(f"| Observer | Base | rcicr's image, {RCICR_TRIALS} trials | Morph, {MORPH_TRIALS} trials |")
    print("|---|---|---|---|")
    for name, observer in (("SigLIP", siglip()), ("DINOv2", dino(faces))):
        for base in bases:
            both = scores(observer, base, chance)
            cells = [f"{own.mean():.1f} ({own.mean(0).std(ddof=1) / own.shape[1] ** 0.5:.1f})" for own in both]
            print(f"| {name} | {base.stem} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
