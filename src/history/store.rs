//! The SQLite file. It has a rollback journal, which unlike a write-ahead log can be read on a full
//! disk and from a read-only mount.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};
use serde::de::DeserializeOwned;

use super::ledger::Ledger;

const FILE: &str = "history.db";
/// Each takes the format before it to its own. One that has been released never changes.
const MIGRATIONS: [&str; 1] = [include_str!("formats/1.sql")];
/// How long a reader and the writer wait for each other.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Store {
    path: PathBuf,
    /// The system releases it however the process ends.
    _lock: File,
}

#[derive(Debug)]
struct Damaged(String);

impl std::fmt::Display for Damaged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Damaged {}

impl Store {
    pub fn open(folder: &Path) -> anyhow::Result<(Self, Ledger)> {
        let store = Self { path: folder.join(FILE), _lock: lock(folder)? };
        let ledger = match load(&store.path, OpenFlags::SQLITE_OPEN_READ_WRITE) {
            Err(error) if is_damage(&error) => store.set_aside(&error).map(|()| Ledger::default()),
            other => other,
        };
        let ledger = ledger.with_context(|| format!("cannot use the history {}", store.path.display()))?;
        Ok((store, ledger))
    }

    /// Writes what changed, or nothing at all. A file that was lost or damaged is made anew from memory.
    pub fn save(&self, ledger: &Ledger) -> anyhow::Result<()> {
        let saved = match self.write(ledger) {
            Err(error) if is_damage(&error) => self.set_aside(&error).and_then(|()| self.write(ledger)),
            other => other,
        };
        saved.with_context(|| format!("cannot write the history {}", self.path.display()))
    }

    fn write(&self, ledger: &Ledger) -> anyhow::Result<()> {
        let mut connection = connect(&self.path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE)?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let format = format_of(&transaction)?;
        for (version, migration) in (1_i64..).zip(MIGRATIONS).skip(format) {
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", version)?;
        }
        let everything = format < MIGRATIONS.len();
        put(&transaction, "findings", ledger.finding_rows(everything))?;
        put(&transaction, "notes", ledger.note_rows(everything).into_iter())?;
        Ok(transaction.commit()?)
    }

    fn set_aside(&self, damage: &anyhow::Error) -> anyhow::Result<()> {
        let stamp = Timestamp::now().strftime("%Y%m%dT%H%M%SZ").to_string();
        let mut names =
            (1..1000).map(|number| self.path.with_file_name(format!("history.damaged-{stamp}-{number}.db")));
        let aside = names.find(|name| !name.exists()).context("there is no free name for the damaged file")?;
        // Left behind, its journal would be played into the new file.
        let journal = self.path.with_extension("db-journal");
        if journal.exists() {
            fs::rename(journal, aside.with_extension("db-journal")).context("cannot set its journal aside")?;
        }
        fs::rename(&self.path, &aside).context("it is damaged, and cannot be set aside")?;
        tracing::error!(
            kept_as = %aside.display(),
            cause = format!("{damage:#}"),
            "the history is damaged: it was set aside, and a new one begins"
        );
        Ok(())
    }
}

/// Takes no lock on the folder, and changes nothing in it.
pub fn read(folder: &Path) -> anyhow::Result<Ledger> {
    let path = folder.join(FILE);
    load(&path, OpenFlags::SQLITE_OPEN_READ_ONLY).with_context(|| format!("cannot read the history {}", path.display()))
}

fn lock(folder: &Path) -> anyhow::Result<File> {
    let context = || format!("cannot use the data folder {}", folder.display());
    fs::create_dir_all(folder).with_context(context)?;
    let file = File::options().append(true).create(true).open(folder.join("lock")).with_context(context)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::WouldBlock) => {
            bail!("another azdrift is using the data folder {}; give each its own", folder.display())
        }
        Err(TryLockError::Error(error)) => Err(error).with_context(context),
    }
}

fn connect(path: &Path, flags: OpenFlags) -> anyhow::Result<Connection> {
    // SQLite would take a relative path that starts with `file:` for a URI.
    let connection = Connection::open_with_flags(std::path::absolute(path)?, flags)?;
    connection.busy_timeout(PATIENCE)?;
    Ok(connection)
}

fn load(path: &Path, flags: OpenFlags) -> anyhow::Result<Ledger> {
    if !path.try_exists()? {
        return Ok(Ledger::default());
    }
    let mut connection = connect(path, flags)?;
    let transaction = connection.transaction()?;
    if format_of(&transaction)? == 0 {
        return Ok(Ledger::default());
    }
    let verdict: String = transaction.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
    ensure!(verdict == "ok", Damaged(verdict));
    let (findings, notes) = (rows(&transaction, "findings")?, rows(&transaction, "notes")?);
    Ledger::restore(findings, notes).map_err(|error| Damaged(format!("a note is unreadable: {error}")).into())
}

fn format_of(transaction: &Transaction) -> anyhow::Result<usize> {
    let version: i64 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let format = usize::try_from(version).map_err(|_| Damaged(format!("its format is {version}")))?;
    ensure!(
        format <= MIGRATIONS.len(),
        "it has format {format}, from a newer azdrift, and this one reads up to format {}. Upgrade, or give another data folder",
        MIGRATIONS.len()
    );
    let count = "SELECT count(*), count(*) FILTER (WHERE name IN ('findings', 'notes')) FROM sqlite_schema";
    let (all, own): (i64, i64) = transaction.query_row(count, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
    ensure!(if format == 0 { all == 0 } else { own == 2 }, Damaged("its tables are not those of a history".into()));
    Ok(format)
}

fn rows<T: DeserializeOwned>(transaction: &Transaction, table: &str) -> anyhow::Result<HashMap<String, T>> {
    let mut statement = transaction.prepare(&format!("SELECT id, value FROM {table}"))?;
    let (mut rows, mut found) = (statement.query([])?, HashMap::new());
    while let Some(row) = rows.next()? {
        let parse = || anyhow::Ok((row.get(0)?, serde_json::from_str(&row.get::<_, String>(1)?)?));
        let (id, value) = parse().map_err(|error| Damaged(format!("a row of `{table}` is unreadable: {error}")))?;
        found.insert(id, value);
    }
    Ok(found)
}

/// A row without a value is deleted.
fn put<'a>(
    transaction: &Transaction,
    table: &str,
    rows: impl Iterator<Item = (&'a str, Option<serde_json::Result<String>>)>,
) -> anyhow::Result<()> {
    // Unlike `REPLACE`, this leaves a row where it is.
    let mut upsert = transaction.prepare(&format!(
        "INSERT INTO {table} (id, value) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET value = excluded.value"
    ))?;
    let mut delete = transaction.prepare(&format!("DELETE FROM {table} WHERE id = ?"))?;
    for (id, value) in rows {
        match value {
            Some(value) => upsert.execute((id, value?))?,
            None => delete.execute([id])?,
        };
    }
    Ok(())
}

fn is_damage(error: &anyhow::Error) -> bool {
    let code = error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code);
    error.is::<Damaged>() || matches!(code, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}
