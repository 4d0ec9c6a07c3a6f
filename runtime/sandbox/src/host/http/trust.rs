//! Which servers a request believes.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use reqwest::ClientBuilder;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, aws_lc_rs, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use saltern_core::lock;

use crate::bindings::wit::http::Trust;

/// For how long devices share one reading of the machine's authorities.
const SHARED_FOR: Duration = Duration::from_secs(10);

pub fn apply(
    client: ClientBuilder,
    trust: &Trust,
    is_device: bool,
) -> anyhow::Result<ClientBuilder> {
    let anchors = match trust {
        Trust::Anyone => return Ok(client.tls_danger_accept_invalid_certs(true)),
        // A state may have just added an authority.
        Trust::System if !is_device => Anchors::System { max_age: Duration::ZERO },
        Trust::System => Anchors::System { max_age: SHARED_FOR },
        Trust::Certificates(pem) => {
            let given: Vec<_> =
                CertificateDer::pem_slice_iter(pem.as_bytes()).collect::<Result<_, _>>()?;
            let mut roots = RootCertStore::empty();
            given.iter().try_for_each(|certificate| roots.add(certificate.clone()))?;
            Anchors::Given(given, roots)
        }
    };
    let provider = Arc::new(aws_lc_rs::default_provider());
    let config = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { anchors, provider }));
    Ok(client.tls_backend_preconfigured(config.with_no_client_auth()))
}

#[derive(Debug)]
enum Anchors {
    /// They are read at a handshake, so plain HTTP needs none.
    System {
        max_age: Duration,
    },
    Given(Vec<CertificateDer<'static>>, RootCertStore),
}

#[derive(Debug)]
struct Verifier {
    anchors: Anchors,
    provider: Arc<CryptoProvider>,
}

impl Verifier {
    fn of_system(&self, max_age: Duration) -> Result<Arc<dyn ServerCertVerifier>, Error> {
        static LAST: Mutex<Option<(Instant, Arc<dyn ServerCertVerifier>)>> = Mutex::new(None);
        let mut last = lock(&LAST);
        if let Some((_, known)) = last.as_ref().filter(|(read, _)| read.elapsed() < max_age) {
            return Ok(known.clone());
        }
        let verifier = Arc::new(rustls_platform_verifier::Verifier::new(self.provider.clone())?);
        Ok(last.insert((Instant::now(), verifier)).1.clone())
    }
}

impl ServerCertVerifier for Verifier {
    /// A server's certificate that is itself among the given ones needs no issuer, and may be marked
    /// as an authority or have no names, as those of `openssl req -x509` are and have.
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        chain: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        use CertificateError::{ExpiredContext, NotValidForNameContext, NotValidYetContext};
        let (given, roots) = match &self.anchors {
            Anchors::Given(given, roots) => (given, roots),
            Anchors::System { max_age } => {
                return self.of_system(*max_age)?.verify_server_cert(own, chain, name, ocsp, now);
            }
        };
        let (parsed, is_given) = (ParsedCertificate::try_from(own)?, given.contains(own));
        let algorithms = self.provider.signature_verification_algorithms.all;
        // The dates are checked before all else.
        match verify_server_cert_signed_by_trust_anchor(&parsed, roots, chain, now, algorithms) {
            Err(Error::InvalidCertificate(fault))
                if is_given
                    && !matches!(fault, ExpiredContext { .. } | NotValidYetContext { .. }) => {}
            verdict => verdict?,
        }
        match verify_server_name(&parsed, name) {
            Err(Error::InvalidCertificate(NotValidForNameContext { presented, .. }))
                if is_given && presented.is_empty() => {}
            verdict => verdict?,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls12_signature(message, certificate, signature, algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        verify_tls13_signature(message, certificate, signature, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
