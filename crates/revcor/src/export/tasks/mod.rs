//! Tasks for jsPsych, PsychoPy and Qualtrics.
