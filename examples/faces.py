"""A face study from import to figure: which parts of a face tell people its expression?

python faces.py                                   a table of made-up trials
python faces.py TRIALS.csv WIDTH HEIGHT SIGMA     your own, with participant, correct, x and y
"""

import sys

import matplotlib.pyplot as plt
import pandas as pd

import revcor

if len(sys.argv) > 1:
    trials = pd.read_csv(sys.argv[1])
    size, sigma, face = (int(sys.argv[2]), int(sys.argv[3])), float(sys.argv[4]), None
else:
    # Three model observers who use the mouth stand in for people.
    size, sigma = (120, 188), 8.0
    stand_in = revcor.new("bubbles", "stand-in", size=size, sigma=sigma, seed=1)
    stand_in.simulate("region:at=60x132,radius=8", participants=3, trials=1000)
    trials = stand_in.trials()[["participant", "correct", "x", "y"]]
    face = stand_in.backdrop()

results = revcor.import_bubbles("faces", trials, size=size, sigma=sigma, base=face).analyze()
print(results.participants[["id", "trials", "accuracy", "signal_p"]].head())

figure, (left, right) = plt.subplots(1, 2, figsize=(8, 4.5), layout="constrained")
results.plot("z", ax=left)
results.plot("estimate", ax=right)
figure.savefig("faces.png", dpi=150)
