//! Ends a session once its image is precise enough.
