//! The vocabulary that resource families are declared in.

pub mod convert;
mod cursor;
mod family;
mod field;
pub mod group;
pub mod judges;
mod normal;
mod pairs;
pub mod reach;
mod settings;
pub mod tags;
mod verdict;

pub use family::{Family, Inline, Nesting};
pub use field::{Field, Shape};
pub use settings::{Claim, Claims, Settings};
pub use verdict::{Difference, Verdict, items};
