//! A text's direction in the model's space, at one byte per dimension.

use super::tokenizer::Strangeness;

pub(super) const DIMENSIONS: usize = 384;

#[derive(Clone, Debug)]
pub struct Vector {
    pub(super) values: [i8; DIMENSIONS],
    /// Matters only in a query, and is not stored.
    pub(super) strangeness: Strangeness,
}

impl Vector {
    pub(super) fn quantised(values: &[f32; DIMENSIONS], strangeness: Strangeness) -> Self {
        let largest = values
            .iter()
            .fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Self {
            values: values.map(|value| (value / largest * 127.0).round() as i8),
            strangeness,
        }
    }

    /// The stored format: 384 signed bytes, scaled so that the largest is ±127. A cosine needs no scale factor.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.values.map(i8::cast_unsigned).to_vec()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_format_is_one_signed_byte_per_dimension() {
        let mut values = [0.0; DIMENSIONS];
        values[..2].copy_from_slice(&[-0.4, 0.1]);
        let bytes = Vector::quantised(&values, Strangeness::default()).to_bytes();
        assert_eq!((bytes.len(), &bytes[..3]), (384, &[0x81, 32, 0][..]));
    }
}
