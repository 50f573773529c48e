"""Runs a person in PsychoPy: `python psychopy_task.py STUDY PARTICIPANT`.

The keys 1, 2, ... stand for the categories, or for the images from the left.
Escape stops the session, and the same command resumes it.
"""

import sys

from psychopy import core, event, visual

import revcor

study = revcor.Study(sys.argv[1])
categories, session = study.categories, study.session(sys.argv[2])
window, clock = visual.Window(fullscr=True, units="pix", color=0), core.Clock()

for trial in session:
    count, height, width = trial.images.shape[:3]
    for place, texture in enumerate(trial.textures):
        x = round((place - (count - 1) / 2) * (width + 20))
        visual.ImageStim(window, texture, size=(width, height), pos=(x, 0)).draw()
    window.callOnFlip(clock.reset)
    window.flip()  # Send an EEG trigger here, and keep `trial.number` with it.

    keys = [str(number + 1) for number in range(count if count > 1 else len(categories))]
    key, seconds = event.waitKeys(keyList=[*keys, "escape"], timeStamped=clock)[0]
    window.flip()
    if key == "escape":
        break
    session.record(keys.index(key), seconds=seconds)
    core.wait(0.5)

window.close()
