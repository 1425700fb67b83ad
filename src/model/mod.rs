//! The data that flows from the readers to the comparison. No I/O here.

pub mod declared;
pub mod facts;
pub mod id;
pub mod json;
pub mod live;
pub mod observation;
pub mod pattern;
pub mod pool;
pub mod problem;
pub mod roles;
pub mod service;
pub mod severity;
pub mod text;
