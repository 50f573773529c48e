"""A simulated EEG experiment: an eye drives channel PO8 at 170 ms, and the mouth drives Pz at 300 ms."""

import matplotlib.pyplot as plt
import numpy as np

import revcor

CHANNELS = ["Fz", "Cz", "Pz", "Oz", "P7", "P8", "PO7", "PO8"]
RATE, START = 100, -0.1
EYE, MOUTH = (79, 38), (132, 60)  # Row and column.

# A person's trials would come from `revcor serve`, from `study.session` or from an import.
study = revcor.new("bubbles", "eeg", size=(120, 188), seed=1).simulate(trials=2000)

# Their epochs would come from the amplifier, as trials × channels × times.
masks, times = study.noise("sim1"), START + np.arange(60) / RATE
white = np.random.default_rng(1).standard_normal((len(masks), len(CHANNELS), len(times) + 4))
epochs = np.lib.stride_tricks.sliding_window_view(white, 5, axis=2).sum(axis=3)
for (y, x), channel, latency, gain in [(EYE, "PO8", 0.17, -3), (MOUTH, "Pz", 0.3, 2.5)]:
    wave = np.exp(-0.5 * ((times - latency) / 0.02) ** 2)
    epochs[:, CHANNELS.index(channel)] += gain * masks[:, y, x, None] * wave

results = study.import_arrays(epochs, name="eeg", channels=CHANNELS, rate=RATE, start=START).analyze()
print(results.peaks().sort_values("z", key=abs).tail(3))

figure, (left, middle, right) = plt.subplots(1, 3, figsize=(12, 4), width_ratios=[3, 2, 2], layout="constrained")
results.plot_channels(ax=left)
results.plot_array("PO8", 170, ax=middle)
results.plot_array("Pz", 300, ax=right)
figure.savefig("eeg.png", dpi=150)
