//! The expressions, as movements named after the action units (AU) of the Facial Action Coding System.

/// What a face shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Expression {
    /// Raised cheeks and a smile that shows the teeth (AU 6, 12, 25).
    Happy,
    /// Raised brows, wide eyes and a dropped jaw (AU 1, 2, 5, 26).
    Surprised,
    /// A wrinkled nose, narrowed eyes, a raised upper lip and the tongue out (AU 7, 9, 10, 15, 19).
    Disgusted,
    /// Lowered brows, a glare and lips pressed together (AU 4, 5, 7, 17, 24).
    Angry,
    /// At rest.
    Neutral,
}

impl Expression {
    /// Every expression.
    pub const ALL: [Self; 5] = [Self::Happy, Self::Surprised, Self::Disgusted, Self::Angry, Self::Neutral];

    /// The name in lower case, such as `happy`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Happy => "happy",
            Self::Surprised => "surprised",
            Self::Disgusted => "disgusted",
            Self::Angry => "angry",
            Self::Neutral => "neutral",
        }
    }

    pub(super) fn pose(self) -> &'static Pose {
        match self {
            Self::Happy => &HAPPY,
            Self::Surprised => &SURPRISED,
            Self::Disgusted => &DISGUSTED,
            Self::Angry => &ANGRY,
            Self::Neutral => &NEUTRAL,
        }
    }
}

/// Strengths of action units, from 0 to 1, and the shape of the mouth that results.
pub(super) struct Pose {
    /// AU 1 and 2.
    pub brow_raiser: f32,
    /// AU 4.
    pub brow_lowerer: f32,
    /// AU 5.
    pub lid_raiser: f32,
    /// AU 6.
    pub cheek_raiser: f32,
    /// AU 7.
    pub lid_tightener: f32,
    /// AU 9 and 10.
    pub nose_wrinkler: f32,
    /// AU 12.
    pub corner_puller: f32,
    /// AU 17.
    pub chin_raiser: f32,
    /// AU 19. It keeps disgust from being taken for a snarl.
    pub tongue_show: f32,
    /// AU 26.
    pub jaw_drop: f32,
    pub mouth: Mouth,
}

/// The gap between the lips, in reference pixels.
pub(super) struct Mouth {
    pub half_width: f32,
    pub corner_row: f32,
    /// Rows of the upper edge, at 85% and 45% of the way to the corner and on the midline.
    pub upper: [f32; 3],
    /// Rows of the lower edge, at the same places.
    pub lower: [f32; 3],
    /// The row where the upper teeth end.
    pub bite_row: f32,
    /// Thickness of the lips, relative to rest.
    pub fullness: f32,
}

const NEUTRAL: Pose = Pose {
    brow_raiser: 0.0,
    brow_lowerer: 0.0,
    lid_raiser: 0.0,
    cheek_raiser: 0.0,
    lid_tightener: 0.0,
    nose_wrinkler: 0.0,
    corner_puller: 0.0,
    chin_raiser: 0.0,
    tongue_show: 0.0,
    jaw_drop: 0.0,
    mouth: Mouth {
        half_width: 35.0,
        corner_row: 260.0,
        upper: [260.3, 259.8, 261.0],
        lower: [260.3, 259.8, 261.0],
        bite_row: 0.0,
        fullness: 1.0,
    },
};

const HAPPY: Pose = Pose {
    brow_raiser: 0.16,
    cheek_raiser: 1.0,
    lid_tightener: 0.25,
    corner_puller: 1.0,
    jaw_drop: 0.25,
    mouth: Mouth {
        half_width: 46.0,
        corner_row: 247.0,
        upper: [249.0, 252.0, 253.5],
        lower: [259.0, 272.5, 276.0],
        bite_row: 267.5,
        fullness: 0.75,
    },
    ..NEUTRAL
};

const SURPRISED: Pose = Pose {
    brow_raiser: 1.0,
    lid_raiser: 1.0,
    jaw_drop: 1.0,
    mouth: Mouth {
        half_width: 24.0,
        corner_row: 271.0,
        upper: [262.0, 255.0, 253.5],
        lower: [280.0, 288.0, 290.0],
        bite_row: 259.0,
        fullness: 0.85,
    },
    ..NEUTRAL
};

const DISGUSTED: Pose = Pose {
    brow_lowerer: 0.15,
    cheek_raiser: 0.7,
    lid_tightener: 0.8,
    nose_wrinkler: 1.0,
    chin_raiser: 0.4,
    tongue_show: 1.0,
    jaw_drop: 0.3,
    mouth: Mouth {
        half_width: 37.0,
        corner_row: 267.0,
        upper: [254.5, 243.5, 243.5],
        lower: [268.0, 268.0, 268.5],
        bite_row: 251.5,
        fullness: 1.0,
    },
    ..NEUTRAL
};

const ANGRY: Pose = Pose {
    brow_lowerer: 1.0,
    lid_raiser: 0.35,
    lid_tightener: 0.45,
    chin_raiser: 1.0,
    mouth: Mouth {
        half_width: 31.0,
        corner_row: 266.0,
        upper: [263.7, 260.8, 260.3],
        lower: [263.7, 260.8, 260.3],
        bite_row: 0.0,
        fullness: 0.55,
    },
    ..NEUTRAL
};
