//! The kinds of TIFF that the `image` crate refuses or misreads.

use std::io::Cursor;

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, Rgb};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ByteOrder, Tag};

/// The largest picture file, and the most working memory for its decoder.
pub(super) const MAX_FILE_BYTES: u64 = 1 << 30;
/// 16-bit levels in one 8-bit level: 65,535 / 255.
pub(super) const FINE_STEPS: u16 = 257;

/// BigTIFF's, in either byte order.
pub(super) const BIG_SIGNATURES: [&[u8]; 2] = [b"II+\0", b"MM\0+"];
const BLACK_IS_ZERO: u16 = 1;
const PALETTE: u16 = 3;
const ASSOCIATED_ALPHA: u16 = 1;

type Reader<'a> = Decoder<Cursor<&'a [u8]>>;

fn open(bytes: &[u8]) -> Option<Reader<'_>> {
    Decoder::new(Cursor::new(bytes)).ok()
}

fn first(reader: &mut Reader<'_>, tag: Tag) -> Option<u16> {
    reader.find_tag_unsigned_vec(tag).ok()??.first().copied()
}

/// Whether the levels are already multiplied by their opacity, as Photoshop saves them.
pub(super) fn is_premultiplied(bytes: &[u8]) -> bool {
    open(bytes).and_then(|mut reader| first(&mut reader, Tag::ExtraSamples)) == Some(ASSOCIATED_ALPHA)
}

/// The decoder reads no palette, but reads the indices once the file calls them grey levels.
fn relabelled_as_grey(reader: &mut Reader<'_>, bytes: &[u8]) -> Option<Vec<u8>> {
    let is_little = reader.byte_order() == ByteOrder::LittleEndian;
    let short = |value: u16| if is_little { value.to_le_bytes() } else { value.to_be_bytes() };
    // A directory is a count, and then entries of a tag, a type, a count and a value (TIFF 6.0, section 2).
    let start = usize::try_from(reader.ifd_pointer()?.0).ok()?.checked_add(2)?;
    let mut bytes = bytes.to_vec();
    let mut entries = bytes.get_mut(start..)?.chunks_exact_mut(12);
    let entry = entries.find(|entry| entry[..2] == short(Tag::PhotometricInterpretation.to_u16()))?;
    (entry[8..10] == short(PALETTE)).then(|| entry[8..10].copy_from_slice(&short(BLACK_IS_ZERO)))?;
    Some(bytes)
}

fn samples(reader: Reader<'_>) -> Option<Vec<u16>> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = MAX_FILE_BYTES as usize;
    match reader.with_limits(limits).read_image().ok()? {
        DecodingResult::U8(samples) => Some(samples.into_iter().map(u16::from).collect()),
        DecodingResult::U16(samples) => Some(samples),
        _ => None,
    }
}

/// A picture with a palette, or in grey with transparency.
pub(super) fn decode_unusual(bytes: &[u8], max_pixels: usize) -> Option<(DynamicImage, Orientation)> {
    let mut reader = open(bytes)?;
    let (width, height) = reader.dimensions().ok()?;
    (1..=max_pixels as u64).contains(&(u64::from(width) * u64::from(height))).then_some(())?;
    let orientation =
        first(&mut reader, Tag::Orientation).and_then(|code| Orientation::from_exif(code as u8));
    let image = match (first(&mut reader, Tag::PhotometricInterpretation)?, reader.colortype()) {
        (BLACK_IS_ZERO, Ok(ColorType::Multiband { bit_depth: bits @ (8 | 16), num_samples: 2 })) => {
            let is_alpha = first(&mut reader, Tag::ExtraSamples).is_some_and(|kind| kind > 0);
            let mut samples = samples(reader).filter(|_| is_alpha)?;
            samples.iter_mut().filter(|_| bits == 8).for_each(|sample| *sample *= FINE_STEPS);
            DynamicImage::ImageLumaA16(ImageBuffer::from_raw(width, height, samples)?)
        }
        (PALETTE, _) if first(&mut reader, Tag::SamplesPerPixel).unwrap_or(1) == 1 => {
            let bits = first(&mut reader, Tag::BitsPerSample).filter(|bits| [1, 2, 4, 8].contains(bits))?;
            let (bits, palette) = (usize::from(bits), reader.get_tag_u16_vec(Tag::ColorMap).ok()?);
            let packed = samples(open(&relabelled_as_grey(&mut reader, bytes)?)?)?;
            let row = (width as usize * bits).div_ceil(8);
            (palette.len() == 3 << bits && packed.len() == row * height as usize).then_some(())?;
            // Some programs fill only the low byte of a colour.
            let shift = if palette.iter().all(|&level| level < 256) { 0 } else { 8 };
            DynamicImage::ImageRgb8(ImageBuffer::from_fn(width, height, |x, y| {
                let bit = x as usize * bits;
                let index =
                    usize::from(packed[y as usize * row + bit / 8] >> (8 - bits - bit % 8)) % (1 << bits);
                Rgb([0, 1, 2].map(|channel| (palette[(channel << bits) + index] >> shift) as u8))
            }))
        }
        _ => return None,
    };
    Some((image, orientation.unwrap_or(Orientation::NoTransforms)))
}
