use jiff::Timestamp;
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::TimeZone;
use saltern_core::CallError;
use saltern_core::digest::Algorithm;

use super::{Guest, Result, overdue};
use crate::bindings::Error;
use crate::bindings::wit::system::Host;

const MAX_FORMAT_BYTES: usize = 4096;

impl Host for Guest {
    fn now(&mut self) -> f64 {
        Timestamp::now().as_duration().as_secs_f64()
    }

    fn format_time(&mut self, time: f64, format: String, utc: bool) -> Result<String> {
        if format.len() > MAX_FORMAT_BYTES {
            return Err(Error::invalid(format!(
                "a time format may have at most {MAX_FORMAT_BYTES} bytes"
            )));
        }
        let zone = if utc { TimeZone::UTC } else { saltern_core::clock::local_zone() };
        let config = Config::new().custom(PosixCustom::new()).lenient(true);
        Timestamp::from_microsecond((time * 1e6).round() as i64)
            .and_then(|time| {
                BrokenDownTime::from(&time.to_zoned(zone)).to_string_with_config(&config, &format)
            })
            .map_err(Error::invalid)
    }

    fn sleep(&mut self, seconds: f64) -> Result<()> {
        let cancellation = &self.current()?.scope.cancellation;
        cancellation.sleep(self.timeout(seconds)?).map_err(CallError::from)?;
        self.budget.check().map_err(|exceeded| {
            Error::io(
                format_args!("sleep for {seconds} s"),
                std::io::Error::new(std::io::ErrorKind::TimedOut, overdue(&self.module, &exceeded)),
            )
        })
    }

    fn random_bytes(&mut self, count: u16) -> Vec<u8> {
        let mut bytes = vec![0; count.into()];
        getrandom::fill(&mut bytes).expect("Linux always has randomness to give");
        bytes
    }

    fn digest(&mut self, algorithm: String, bytes: Vec<u8>) -> Result<String> {
        Ok(algorithm.parse::<Algorithm>().map_err(Error::invalid)?.hex(&bytes))
    }
}
