//! From the bytes of a file that a person saved to its text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// The detector takes a top-level domain for its prior. With any of Western Europe's, it leans to Windows-1252.
const WESTERN: &[u8] = b"de";
/// How many bytes the detector gets after the leading ASCII. It reads a few megabytes a second, and a game may have
/// thousands.
const SAMPLE_BYTES: usize = 1 << 16;

/// Reads the text of a file or a pipe, with every line ending in `\n`.
///
/// # Errors
///
/// If it cannot be read, or has more than so many `mebibytes`, past which it is not read.
pub(crate) fn read_text(path: &Path, mebibytes: u64) -> io::Result<String> {
    let most = mebibytes << 20;
    let mut bytes = Vec::new();
    if File::open(path)?.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(io::Error::other(format!("it is over {mebibytes} MiB, which is the limit for its kind")));
    }
    Ok(decode(&bytes).replace("\r\n", "\n").replace('\r', "\n"))
}

/// Reads the start of a file's text, to tell its kind. It is empty for what cannot be read, or only once, as a pipe can.
pub(crate) fn peek_text(path: &Path) -> String {
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(SAMPLE_BYTES as u64).read_to_end(&mut bytes));
    }
    decode(&bytes).replace('\r', "\n")
}

/// Decodes the text in the encoding that a browser would find. UTF-8 is not copied.
pub(crate) fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let sample = bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..sample], sample == bytes.len());
    detector.guess(Some(WESTERN), Utf8Detection::Allow).decode(bytes).0
}

/// Returns the line, from 1, of a byte of `text`. Lines end in LF, CRLF or CR.
pub(crate) fn line_of(text: &str, offset: usize) -> usize {
    let before = &text.as_bytes()[..offset.min(text.len())];
    let count = |byte| memchr::memchr_iter(byte, before);
    1 + count(b'\n').count() + count(b'\r').filter(|&at| text.as_bytes().get(at + 1) != Some(&b'\n')).count()
}

#[cfg(test)]
mod tests {
    use encoding_rs::WINDOWS_1252;

    use super::*;

    #[test]
    fn one_accented_word_is_right_in_every_encoding() {
        let words = "Zoë Müller Größe élève Œuvre naïve où Señor ¿Qué? João irmã Søren blåbær Jyväskylä Þór Guðrún \
            città België Šárka €5 £10 ½ 2×3 «oui» “call” it’s QQ–JJ";
        for word in words.split(' ') {
            for count in [1, 50] {
                let text = format!("EFG 2 R \"Game\" {{ {} }}\n", format!("\"{word}\" ").repeat(count));
                let marked = format!("\u{feff}{text}");
                let files: [Vec<u8>; 5] = [
                    WINDOWS_1252.encode(&text).0.into(),
                    text.clone().into(),
                    marked.clone().into(),
                    marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                    marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                ];
                for file in files {
                    assert_eq!(decode(&file), text);
                }
            }
        }
    }

    #[test]
    fn an_accent_is_right_however_late_it_comes_and_wherever_the_sample_ends() {
        let late = format!("{}José", " ".repeat(3 * SAMPLE_BYTES));
        assert!(decode(&WINDOWS_1252.encode(&late).0) == late);
        let long = "♠".repeat(SAMPLE_BYTES);
        assert!(matches!(decode(long.as_bytes()), Cow::Borrowed(text) if text == long));
    }
}
