"""Do ResNet-18 and people tell a face's sex by the same parts? It needs torch and timm.

python resnet_and_people.py TRIALS.csv MASK.png FACES

TRIALS.csv and MASK.png are from Faghel-Soubeyrand, Dupuis-Roy & Gosselin (2019): 128 × 128 pixels, and σ = 3.
FACES holds f_*.png and m_*.png at any depth, of 240 × 375 pixels with the eyes on row 158.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import timm
import torch
from PIL import Image
from scipy.ndimage import gaussian_filter
from torchvision.transforms import Normalize

import revcor

table, mask, faces = map(Path, sys.argv[1:4])

# The network sees other faces than the people did, cropped so that eyes and chin fall in about the same places.
images = {
    sex: [
        np.asarray(
            Image.open(path).transform((256, 256), Image.Transform.EXTENT, (-24, 42, 260, 326), fillcolor=128).reduce(2)
        )
        for path in sorted(faces.rglob(f"{sex[0]}_*.png"))
    ]
    for sex in ("female", "male")
}
study = revcor.new("bubbles", "network", images=images, sigma=3, seed=1)
settings = study.folder / "study.toml"
design = settings.read_text().split("[staircase]")[0]
settings.write_text(f'{design}[staircase]\nrule = "fixed"\nstart = 100\n')

# ImageNet has no class for sex, so a linear readout is fitted to its features, on masks that the test does not use.
resnet = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True, num_classes=0, in_chans=1).eval()
features = torch.nn.Sequential(Normalize([0.449], [0.226]), resnet)
masks = study.noise(trials=range(1, 601))
shown = np.array([images[sex][number % len(images[sex])] for number in range(300) for sex in images])
with torch.no_grad():
    batches = torch.tensor((128 + masks * (shown - 128.0)) / 255, dtype=torch.float32)[:, None].split(50)
    seen = torch.cat([features(batch) for batch in batches])
    centred, labels = seen - seen.mean(0), torch.eye(2).repeat(300, 1) - 0.5
    readout = torch.nn.Linear(512, 2)
    ridge = centred.square().sum() / 512 * torch.eye(512)
    readout.weight[:] = torch.linalg.solve(centred.T @ centred + ridge, centred.T @ labels).T
    readout.bias[:] = -readout.weight @ seen.mean(0)

network = study.simulate(torch.nn.Sequential(features, readout), trials=2000).analyze()
trials = pd.read_csv(table)
people = revcor.import_bubbles("people", trials, size=(128, 128), sigma=3, mask=mask, base=study.backdrop()).analyze()

inside = np.asarray(Image.open(mask).convert("L")) > 0
maps = [gaussian_filter(results.map("z"), 3)[inside] for results in (network, people)]
print(f"The smoothed z maps correlate at {np.corrcoef(maps)[0, 1]:.2f}.")

person = people.participants.sort_values("signal_p")["id"].iloc[0]
figure, axes = plt.subplots(1, 3, figsize=(13, 3.8), layout="constrained")
network.plot("z", ax=axes[0]).set_title("ResNet-18")
people.plot("z", ax=axes[1]).set_title("Everyone")
people.plot("z", ax=axes[2], participant=person).set_title("The person with the clearest map")
figure.savefig("resnet_and_people.png", dpi=150)
