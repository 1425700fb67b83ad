//! Cuts up ids and dotted paths, which a scan does millions of times.

/// As `str::split` at an ASCII character, which is several times slower on parts this short.
pub fn split(text: &str, separator: u8) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let end = text.bytes().position(|byte| byte == separator);
        rest = end.and_then(|end| text.get(end + 1..));
        text.get(..end.unwrap_or(text.len()))
    })
}

/// What comes before the last separator, which is empty if there is none, and what comes after it.
pub fn split_last(text: &str, separator: u8) -> (&str, &str) {
    let at = text.bytes().rposition(|byte| byte == separator);
    at.and_then(|at| text.get(..at).zip(text.get(at + 1..))).unwrap_or(("", text))
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn the_parts_are_those_of_the_standard_split(text in "[a./ü]{0,40}") {
            assert!(split(&text, b'.').eq(text.split('.')));
            assert_eq!(split_last(&text, b'.'), text.rsplit_once('.').unwrap_or(("", &text)));
        }
    }
}
