//! AWS Signature Version 4, for a POST with no query.

use hmac::{Hmac, Mac};
use sha2::{Digest, Sha256};

const ALGORITHM: &str = "AWS4-HMAC-SHA256";

pub struct Signer {
    pub access_key: String,
    pub secret_key: String,
    pub region: String,
}

impl Signer {
    /// The `authorization` header. `headers` are in lower case and sorted, and `time` is the
    /// `x-amz-date` among them.
    pub fn authorize(
        &self,
        path: &str,
        headers: &[(&str, &str)],
        body: &str,
        time: &str,
    ) -> String {
        let names = Vec::from_iter(headers.iter().map(|header| header.0)).join(";");
        let lines =
            String::from_iter(headers.iter().map(|(name, text)| format!("{name}:{text}\n")));
        let request = format!("POST\n{path}\n\n{lines}\n{names}\n{:x}", Sha256::digest(body));
        let scope = format!("{}/{}/ec2/aws4_request", &time[.."YYYYMMDD".len()], self.region);
        let signed = format!("{ALGORITHM}\n{time}\n{scope}\n{:x}", Sha256::digest(request));
        let secret = format!("AWS4{}", self.secret_key).into_bytes();
        let signature = scope.split('/').chain([&*signed]).fold(secret, |key, part| {
            let mac = Hmac::<Sha256>::new_from_slice(&key).expect("HMAC takes a key of any length");
            mac.chain_update(part).finalize().into_bytes().to_vec()
        });
        let signature = hex::encode(signature);
        let key = &self.access_key;
        format!(
            "{ALGORITHM} Credential={key}/{scope}, SignedHeaders={names}, Signature={signature}"
        )
    }
}
