//! Requests and replies as plain data, which hooks and assertions can handle without a runtime.

use std::collections::BTreeMap;

use axum::body::Bytes;
use serde_json::{Value, json};

/// The credential that a request bore, valid or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Auth {
    None,
    Bearer,
    Sas,
    SharedKey,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Percent-decoded.
    pub path: String,
    /// As sent, without the `?`.
    pub query: String,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Bytes,
    /// In the log, the status of the reply; 0 until there is one.
    pub status: u16,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(&name.to_ascii_lowercase()).map(String::as_str)
    }

    /// A decoded query parameter.
    pub fn param(&self, name: &str) -> Option<String> {
        url::form_urlencoded::parse(self.query.as_bytes())
            .find(|(key, _)| key.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.into_owned())
    }

    pub fn form(&self) -> BTreeMap<String, String> {
        url::form_urlencoded::parse(&self.body).into_owned().collect()
    }

    /// Compares without case, as ARM does.
    pub fn path_ends_with(&self, suffix: &str) -> bool {
        self.path.to_lowercase().ends_with(&suffix.to_lowercase())
    }

    pub fn auth(&self) -> Auth {
        match self.header("authorization") {
            Some(value) if value.starts_with("Bearer ") => Auth::Bearer,
            Some(value) if value.starts_with("SharedKey ") => Auth::SharedKey,
            _ if self.param("sig").is_some() => Auth::Sas,
            _ => Auth::None,
        }
    }
}

/// How a reply goes over the wire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    Whole,
    /// Nothing is ever sent.
    Hang,
    /// The full length is announced, and the connection closes after this many bytes.
    CutAfter(usize),
    /// As `CutAfter`, but the connection stays open.
    StallAfter(usize),
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub status: u16,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Bytes,
    pub delivery: Delivery,
}

impl Reply {
    pub fn new(status: u16) -> Self {
        Self { status, headers: BTreeMap::new(), body: Bytes::new(), delivery: Delivery::Whole }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self::json_text(status, body.to_string())
    }

    pub(crate) fn json_text(status: u16, body: String) -> Self {
        Self::new(status).with_header("content-type", "application/json; charset=utf-8").with_body(body)
    }

    pub fn arm_error(status: u16, code: &str, message: &str) -> Self {
        Self::json(status, &json!({"error": {"code": code, "message": message}}))
    }

    pub fn blob_error(status: u16, code: &str, message: &str) -> Self {
        let (xml_code, message) = (quick_xml::escape::escape(code), quick_xml::escape::escape(message));
        Self::new(status).with_header("content-type", "application/xml").with_header("x-ms-error-code", code).with_body(
            format!(
                "\u{feff}<?xml version=\"1.0\" encoding=\"utf-8\"?><Error><Code>{xml_code}</Code><Message>{message}\n\
                 RequestId:00000000-0000-0000-0000-000000000000\nTime:2026-01-05T09:00:00.0000000Z</Message></Error>"
            ),
        )
    }

    pub fn hang() -> Self {
        Self { delivery: Delivery::Hang, ..Self::new(0) }
    }

    pub fn with_header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.insert(name.to_ascii_lowercase(), value.into());
        self
    }

    pub fn with_body(self, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self }
    }

    pub fn cut_after(self, bytes: usize) -> Self {
        Self { delivery: Delivery::CutAfter(bytes), ..self }
    }

    pub fn stall_after(self, bytes: usize) -> Self {
        Self { delivery: Delivery::StallAfter(bytes), ..self }
    }

    pub fn edit_json(self, edit: impl FnOnce(&mut Value)) -> Self {
        let mut body = self.value();
        edit(&mut body);
        self.with_body(body.to_string())
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(&name.to_ascii_lowercase()).map(String::as_str)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    /// The body as JSON.
    pub fn value(&self) -> Value {
        serde_json::from_slice(&self.body)
            .unwrap_or_else(|error| panic!("the {} reply is not JSON ({error}): {}", self.status, self.text()))
    }
}
