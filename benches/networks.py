"""Probes ResNet-18 with revcor and with RISE (Petsiuk, Das & Saenko 2018), and compares their deletion scores.

It needs the revcor package, torch, timm and scikit-image, whose photographs it uses.
"""

import argparse
import hashlib
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from PIL import Image, ImageOps

import revcor
from harness import print_table

Array = NDArray[Any]
Network = Callable[[Array], Array]

PHOTOS = ["chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg", "astronaut.png"]
MEAN, SD = (np.array(three, np.float32)[:, None, None] for three in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
BATCH = 16
DELETION_STEPS = 28


class ResNet:
    """Gives logits for images from 0 to 1, keeps account of its time, and answers no image twice."""

    def __init__(self, side: int) -> None:
        model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True).eval()
        self.model = torch.jit.optimize_for_inference(torch.jit.trace(model, torch.zeros(1, 3, side, side)))
        self.known: dict[bytes, Array] = {}
        self.seconds = 0.0

    def __call__(self, images: Array) -> Array:
        start = time.process_time()
        with torch.no_grad():
            logits: Array = self.model(torch.from_numpy(((images - MEAN) / SD).astype(np.float32))).numpy()
        self.seconds += time.process_time() - start
        return logits

    def remembering(self, images: Array) -> Array:
        keys = [hashlib.sha1(image[0, ::2].tobytes()).digest() for image in images]
        if any(key not in self.known for key in keys):
            self.known.update(zip(keys, self(images), strict=True))
        return np.stack([self.known[key] for key in keys])


def probabilities(network: Network, image: Array, masks: Array, target: int) -> Array:
    """A mask of 0 leaves the mean colour, which is 0 to the network."""
    batches = (MEAN + (image - MEAN) * masks[first : first + BATCH, None] for first in range(0, len(masks), BATCH))
    logits = np.concatenate([network(batch) for batch in batches]).astype(np.float64)
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(odds[:, target] / odds.sum(axis=1))


def rise_masks(count: int, side: int, random: np.random.Generator) -> Array:
    """7 × 7 cells, each open with a chance of one half, enlarged bilinearly to 8 cells' width and cropped at random."""
    cell = -(-side // 7)
    places = (np.arange(8 * cell) + 0.5) * 7 / (8 * cell) - 0.5
    weights = np.stack([np.interp(places, np.arange(7), unit) for unit in np.eye(7)], axis=1).astype(np.float32)
    grids, shifts = random.random((count, 7, 7)) < 0.5, random.integers(cell, size=(count, 2))
    return np.stack(
        [weights[y:][:side] @ grid @ weights[x:][:side].T for grid, (y, x) in zip(grids, shifts, strict=True)]
    )


def deletion(network: Network, image: Array, saliency: Array, target: int) -> float:
    """The area under the class's probability while pixels are removed, the most salient first. Lower is better."""
    ranks = np.argsort(np.argsort(-saliency, axis=None, kind="stable")).reshape(saliency.shape) / saliency.size
    masks = (ranks >= np.linspace(0, 1, DELETION_STEPS + 1)[:, None, None]).astype(np.float32)
    return float(np.trapezoid(probabilities(network, image, masks, target), dx=1 / DELETION_STEPS))


def compare(network: ResNet, photo: Array, queries: int, folder: Path) -> dict[tuple[str, int], float]:
    image = photo.transpose(2, 0, 1).astype(np.float32) / 255
    target = int(network(image[None]).argmax())
    masks = rise_masks(queries, len(photo), np.random.default_rng(1))
    scores = probabilities(network, image, masks, target)
    maps = {}
    for count in (queries, queries // 2, queries // 4):
        results = revcor.probe(
            folder / str(count), photo, network.remembering, target=target, trials=count, batch=BATCH
        )
        maps["revcor, z", count], maps["revcor, estimate", count] = results.map("z"), results.map("estimate")
        maps["RISE", count] = np.tensordot(scores[:count].astype(np.float32), masks[:count], 1)
    # The paper's sum keeps the masks' own unevenness, which subtracting the mean score removes.
    maps["RISE, centred", queries] = np.tensordot((scores - scores.mean()).astype(np.float32), masks, 1)
    return {key: deletion(network, image, saliency, target) for key, saliency in maps.items()}


def own_share(network: ResNet, photo: Array, queries: int, folder: Path) -> float:
    """The share of a whole probe's processor time, with its analysis and report, that is not the network's."""
    start, network.seconds = time.process_time(), 0
    revcor.probe(folder, photo, network, trials=queries, batch=BATCH)
    return 1 - network.seconds / (time.process_time() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=1000)
    parser.add_argument("--side", type=int, default=224)
    parser.add_argument("--only", choices=["deletion", "share"])
    parser.add_argument("--photos", type=Path, help="a folder with scikit-image's photographs")
    options = parser.parse_args()
    data = options.photos or Path(str(getattr(find_spec("skimage"), "origin", ""))).parent / "data"
    photos = [np.asarray(ImageOps.fit(Image.open(data / name).convert("RGB"), (options.side,) * 2)) for name in PHOTOS]
    revcor.set_verbose(False)
    network = ResNet(options.side)
    with tempfile.TemporaryDirectory() as scratch:
        if options.only != "deletion":
            share = own_share(network, photos[0], options.queries, Path(scratch, "share"))
            print(f"revcor's own share of {options.queries} queries: {share:.1%}\n", flush=True)
        if options.only != "share":
            each = []
            for name, photo in zip(PHOTOS, photos, strict=True):
                each.append(compare(network, photo, options.queries, Path(scratch, name)))
                print(
                    name,
                    {f"{method} {count}": round(score, 3) for (method, count), score in each[-1].items()},
                    flush=True,
                )
            scores = {key: [one[key] for one in each] for key in sorted(each[0])}
            rows = [[key[0], str(key[1]), *(f"{x:.3f}" for x in [*row, np.mean(row)])] for key, row in scores.items()]
            print_table(["Method", "Queries", *(Path(name).stem for name in PHOTOS), "Mean"], rows)


if __name__ == "__main__":
    main()
