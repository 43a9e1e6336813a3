//! Who may see the file. Each value here is an HMAC-SHA-256 of the one above it.
//!
//! | Value | Also depends on | Lasts | Is sent |
//! |---|---|---|---|
//! | The user's key | | For good | Never |
//! | The *secret* | The file's path and the port | As long as those do | In the address, to load the page |
//! | The *pass* | The *run*, a random public name of this process | Until the process ends | By the page, with each question |
//!
//! Any user may listen on the port once we have left it. A tab that is still open gives that user only a pass which no
//! later run takes. The same rule keeps a tab from mixing the numbers of two runs. There is no cookie, because a
//! browser would send it to every port of loopback.

use std::io;
use std::ops::Range;
use std::path::Path;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use subtle::ConstantTimeEq;

use super::key::{self, Key};

/// Systems hand out only higher ports by themselves, and browsers block only lower ones.
const USUAL_PORTS: Range<u16> = 20_000..32_768;
const SECRET_BYTES: usize = 16;

/// The key of one user for one file.
pub(super) struct FileKey(Key);

impl FileKey {
    /// `path` is canonical, so that every name of the file gives the same key.
    pub(super) fn new(user: &Key, path: &Path) -> Self {
        Self(sign(user, path.as_os_str().as_encoded_bytes()))
    }

    /// The port that the file gets each time, so that its links last without `--port`.
    pub(super) fn usual_port(&self) -> u16 {
        let [low, high, ..] = sign(&self.0, b"usual port");
        USUAL_PORTS.start + u16::from_le_bytes([low, high]) % (USUAL_PORTS.end - USUAL_PORTS.start)
    }
}

/// What one run of the server asks of its visitors. All three are hexadecimal.
pub(super) struct Access {
    pub secret: String,
    pub run: String,
    pass: String,
}

impl Access {
    pub(super) fn new(file: &FileKey, port: u16) -> io::Result<Self> {
        let secret = hex::encode(&sign(&file.0, &port.to_be_bytes())[..SECRET_BYTES]);
        let run = hex::encode(key::random()?);
        // `viewer/src/api.js` works out the same.
        let pass = hex::encode(sign(secret.as_bytes(), run.as_bytes()));
        Ok(Self { secret, run, pass })
    }

    /// What follows the secret in the path of an address, if the path starts with it.
    pub(super) fn strip_secret<'a>(&self, path: &'a str) -> Option<&'a str> {
        let path = path.strip_prefix('/')?;
        let (first, rest) = path.split_once('/').unwrap_or((path, ""));
        bool::from(first.as_bytes().ct_eq(self.secret.as_bytes())).then_some(rest)
    }

    /// Whether the value of an `Authorization` header has this run's pass.
    pub(super) fn accepts(&self, authorization: &[u8]) -> bool {
        authorization.strip_prefix(b"Bearer ").is_some_and(|pass| pass.ct_eq(self.pass.as_bytes()).into())
    }
}

fn sign(key: &[u8], message: &[u8]) -> Key {
    let mac = Hmac::<Sha256>::new_from_slice(key).expect("HMAC takes a key of any length");
    mac.chain_update(message).finalize().into_bytes().into()
}
