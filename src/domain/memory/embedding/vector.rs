//! The vector that the model makes of a text, and the format in which it is stored.

use super::tokenizer::UnfamiliarWords;

pub(super) const DIMENSIONS: usize = 384;

/// The meaning of a text as a vector, with one byte for each dimension. Only its direction counts.
#[derive(Clone, Debug)]
pub struct Embedding {
    pub(super) values: [i8; DIMENSIONS],
    /// This is used only when the text is a query, so it is not stored.
    pub(super) unfamiliar_words: UnfamiliarWords,
}

impl Embedding {
    /// Scales the values so that the largest is ±127, and rounds them. The scale is not kept,
    /// because a cosine does not depend on it.
    pub(super) fn quantize(values: &[f32; DIMENSIONS], unfamiliar_words: UnfamiliarWords) -> Self {
        let largest = values
            .iter()
            .fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        Self {
            values: values.map(|value| (value / largest * 127.0).round() as i8),
            unfamiliar_words,
        }
    }

    /// Returns the form that the database holds, which is one signed byte for each dimension.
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
        let bytes = Embedding::quantize(&values, UnfamiliarWords::default()).to_bytes();
        assert_eq!(bytes.len(), 384);
        assert_eq!(bytes[..3], [0x81, 32, 0]);
    }
}
