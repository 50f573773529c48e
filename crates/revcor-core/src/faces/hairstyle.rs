//! The ways that hair is worn.

use super::mask::Point;

#[derive(Clone, Copy)]
pub(super) enum Hairstyle {
    Long,
    Curls,
    Bob,
    Swept,
    Tied,
    Parted,
    Cropped,
    Quiff,
    Receding,
    Fringe,
}

impl Hairstyle {
    /// The lock on the right of the picture, and the mirror image of the one on the left.
    #[rustfmt::skip]
    pub(super) fn locks(self) -> [Lock; 2] {
        use Grain::{Across, Along, Coiled};
        match self {
            Self::Long => [Lock {
                inner: &[(-1., 58.), (34., 66.), (70., 100.), (90., 155.), (91., 220.), (78., 285.), (66., 356.)],
                outer: &[(-1., 13.), (48., 17.), (95., 58.), (112., 135.), (115., 215.), (113., 285.), (98., 346.)],
                grain: Along,
            }; 2],
            Self::Curls => [Lock {
                inner: &[(-4., 62.), (38., 65.), (72., 88.), (90., 130.), (92., 175.), (91., 230.)],
                outer: &[(-4., 10.), (54., 16.), (95., 48.), (110., 105.), (112., 165.), (101., 226.)],
                grain: Coiled(4.0),
            }; 2],
            Self::Bob => [Lock {
                inner: &[(-2., 93.), (36., 93.), (70., 99.), (88., 135.), (93., 195.), (89., 250.), (74., 296.)],
                outer: &[(-2., 11.), (50., 17.), (93., 55.), (111., 125.), (116., 195.), (114., 255.), (96., 298.)],
                grain: Along,
            }; 2],
            Self::Swept => [Lock {
                inner: &[(-32., 56.), (8., 74.), (56., 98.), (85., 140.), (89., 205.), (79., 265.), (84., 325.)],
                outer: &[(-36., 16.), (28., 10.), (85., 44.), (108., 120.), (111., 200.), (108., 265.), (107., 314.)],
                grain: Along,
            }, Lock {
                inner: &[(30., 56.), (56., 70.), (77., 105.), (88., 155.), (88., 210.), (79., 265.), (84., 325.)],
                outer: &[(33., 15.), (68., 28.), (97., 72.), (109., 140.), (110., 205.), (108., 265.), (107., 314.)],
                grain: Along,
            }],
            Self::Tied => [Lock {
                inner: &[(-1., 57.), (32., 63.), (64., 88.), (84., 128.), (93., 172.)],
                outer: &[(-1., 13.), (46., 19.), (86., 54.), (103., 112.), (98., 158.)],
                grain: Along,
            }; 2],
            Self::Parted => [Lock {
                inner: &[(-46., 58.), (-5., 69.), (45., 73.), (76., 88.), (89., 130.), (95., 180.)],
                outer: &[(-50., 22.), (-5., 8.), (56., 18.), (96., 60.), (107., 120.), (100., 168.)],
                grain: Along,
            }, Lock {
                inner: &[(44., 58.), (68., 70.), (82., 100.), (90., 135.), (95., 180.)],
                outer: &[(47., 21.), (78., 39.), (100., 80.), (106., 125.), (100., 168.)],
                grain: Along,
            }],
            Self::Cropped => [Lock {
                inner: &[(-3., 62.), (38., 62.), (72., 69.), (82., 102.), (93., 132.), (98., 168.)],
                outer: &[(-3., 16.), (44., 23.), (78., 48.), (97., 88.), (103., 128.), (100., 164.)],
                grain: Coiled(1.6),
            }; 2],
            Self::Quiff => [Lock {
                inner: &[(-2., 66.), (34., 62.), (68., 66.), (81., 100.), (90., 138.), (92., 190.)],
                outer: &[(-2., 8.), (48., 13.), (84., 38.), (102., 82.), (104., 128.), (98., 178.)],
                grain: Across,
            }; 2],
            Self::Receding => [Lock {
                inner: &[(54., 38.), (70., 62.), (83., 98.), (93., 135.), (98., 178.)],
                outer: &[(56., 36.), (82., 54.), (102., 90.), (108., 130.), (103., 166.)],
                grain: Along,
            }; 2],
            Self::Fringe => [Lock {
                inner: &[(-2., 86.), (34., 88.), (66., 92.), (85., 112.), (92., 142.), (95., 178.)],
                outer: &[(-2., 10.), (42., 15.), (80., 38.), (103., 82.), (108., 126.), (100., 166.)],
                grain: Across,
            }; 2],
        }
    }

    /// The row where hair that hangs behind the neck ends.
    pub(super) fn hem(self) -> Option<f32> {
        match self {
            Self::Long => Some(348.0),
            Self::Bob => Some(298.0),
            Self::Swept => Some(320.0),
            _ => None,
        }
    }
}

/// The hair on one side of the head, from the parting down.
#[derive(Clone, Copy)]
pub(super) struct Lock {
    pub(super) inner: &'static [Point],
    pub(super) outer: &'static [Point],
    pub(super) grain: Grain,
}

/// Which way the strands of a lock run.
#[derive(Clone, Copy)]
pub(super) enum Grain {
    /// Parallel to the two curves.
    Along,
    /// From the inner curve to the outer one.
    Across,
    /// In coils of this radius.
    Coiled(f32),
}
