//! Joins the shards of a run into the folder that the run would have written in one piece.
//!
//! Nothing is written unless the shards are of one experiment, corpus and program, and hold each of
//! its rows exactly once. Shards may come from several machines, so where their files lay is not compared.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use genlab_reports::{Key, RESULTS_FILE, Row, Study, counted, describe_seeds, read_manifest};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::store::contents::{Contents, digest, names};
use crate::store::sort_by_file;
use crate::store::{Manifest, first_difference};
use crate::{Error, Finished, Output, Shard};

/// How many rows, files or shards one complaint names.
const NAMED: usize = 8;

/// What a merge may do that it otherwise refuses.
#[derive(Clone, Copy, Debug)]
pub struct MergeOptions {
    /// Take shards from different executables, if their version, commit and parameters agree.
    pub mixed_builds: bool,
}

/// A whole run that has not been written yet.
pub struct Merged {
    pub rows: Vec<Row>,
    manifest: Manifest,
}

impl Merged {
    pub fn study(&self) -> &Study {
        &self.manifest.study
    }

    /// With `overwrite` it replaces any other run in `out`.
    pub fn write(self, out: &Path, overwrite: bool) -> Result<Finished, Error> {
        let Merged { rows, mut manifest } = self;
        let set_aside = Output::claim(out, manifest.clone(), overwrite, false)?.publish_rows(&rows, &mut manifest)?;
        Ok(Finished { rows, study: manifest.study, resumed: 0, set_aside })
    }
}

/// A finished shard.
struct Part<'a> {
    folder: &'a Path,
    shard: Shard,
    manifest: Manifest,
    contents: Contents,
}

/// Checks the shards in `folders`, and joins their rows.
pub fn merge(folders: &[PathBuf], options: MergeOptions) -> Result<Merged, Error> {
    let mut problems = Vec::new();
    let found = folders.iter().filter_map(|folder| Part::open(folder).map_err(|problem| problems.push(problem)).ok());
    let found: Vec<Part> = found.collect();
    let Some(first) = found.first() else { return Err(Error::Merge(problems)) };

    let (mut parts, mut rows) = (BTreeMap::<usize, &Part>::new(), Vec::new());
    for part in &found {
        let (here, shard) = (part.folder.display(), part.shard);
        if let Some(reason) = part.foreign_to(first, options) {
            problems.push(format!("foreign: {here} is not of the same run as {}: {reason}", first.folder.display()));
        } else if let Some(earlier) = parts.get(&shard.index) {
            let keys = listed("row", part.keys().map(|key| describe(&key)));
            problems.push(format!(
                "duplicate: {} and {here} are both shard {shard}, with {keys}",
                earlier.folder.display()
            ));
        } else {
            parts.insert(shard.index, part);
            match read_rows(part.folder) {
                Ok(more) => {
                    problems.extend(part.check(&more));
                    rows.extend(more);
                }
                Err(error) => problems.push(error.to_string()),
            }
        }
    }
    problems.extend(first.missing_shards(|index| parts.contains_key(&index)));
    if !problems.is_empty() {
        return Err(Error::Merge(problems));
    }

    sort_by_file(&mut rows);
    Ok(Merged { rows, manifest: joined_manifest(first, &found) })
}

fn read_rows(folder: &Path) -> Result<Vec<Row>, genlab_reports::Error> {
    let mut rows = genlab_reports::read_results(folder)?;
    genlab_reports::read_timings(&mut rows, folder)?;
    Ok(rows)
}

fn joined_manifest(first: &Part, parts: &[Part]) -> Manifest {
    let mut manifest = first.manifest.clone();
    remove(&mut manifest.experiment, "shard");
    manifest.study.shard = None;
    for study in parts.iter().map(|part| &part.manifest.study) {
        for (suite, sources) in &study.sources {
            manifest.study.sources.entry(suite.clone()).or_default().extend(sources.clone());
        }
    }
    manifest.genlab.build = parts.iter().map(|part| &part.manifest.genlab.build).unique().join("+");
    let facts = [("build", manifest.genlab.build.clone()), ("shards", first.shard.count.to_string())];
    manifest.study.provenance.extend(facts.map(|(label, fact)| (label.to_owned(), fact)));
    manifest
}

impl<'a> Part<'a> {
    fn open(folder: &'a Path) -> Result<Self, String> {
        let here = folder.display();
        let manifest = read_manifest::<Manifest>(folder).map_err(|error| error.to_string())?;
        let mut manifest = manifest.ok_or(format!("missing: {here} holds no run"))?;
        let shard: Shard = serde_json::from_value(manifest.experiment["shard"].clone())
            .map_err(|_| format!("foreign: {here} is no shard; `genlab run --shard I/N` makes one"))?;
        let contents = manifest.contents.take().filter(|_| folder.join(RESULTS_FILE).exists());
        let contents =
            contents.ok_or(format!("missing: shard {shard} in {here} has not finished; its command resumes it"))?;
        Ok(Part { folder, shard, manifest, contents })
    }

    /// Why the two are not shards of one run. It calls the other `there`.
    fn foreign_to(&self, other: &Part, options: MergeOptions) -> Option<String> {
        let (ours, theirs) = (&self.manifest.genlab.build, &other.manifest.genlab.build);
        let another_build = || {
            format!(
                "another executable made it ({ours}, not {theirs}), which may have other strategies; \
                 pass --mixed-builds if both were built from the same sources"
            )
        };
        first_difference(&other.run(), &self.run()).or((ours != theirs && !options.mixed_builds).then(another_build))
    }

    /// What all the shards of one run have in common.
    fn run(&self) -> Value {
        let Manifest { genlab, experiment, resolved, .. } = &self.manifest;
        let mut run = experiment.clone();
        ["shard", "paths"].into_iter().for_each(|key| remove(&mut run, key));
        run.get_mut("import").into_iter().for_each(|import| remove(import, "include"));
        run["mesa_dumps"] = json!(!experiment["mesa_dumps"].is_null());
        (run["shards"], run["version"], run["commit"]) =
            (json!(self.shard.count), json!(genlab.version), json!(genlab.commit));
        run["shader"] = json!(self.contents.corpus.iter().cloned().collect::<BTreeMap<_, _>>());
        run["resolved"] = resolved.clone();
        run
    }

    fn keys(&self) -> impl Iterator<Item = Key> {
        self.contents.shaders.iter().flat_map(|shader| self.contents.keys(shader))
    }

    /// How the rows differ from those that the shard wrote.
    fn check(&self, rows: &[Row]) -> Vec<String> {
        let mut by_shader: HashMap<_, Vec<&Row>> = HashMap::new();
        rows.iter().for_each(|row| by_shader.entry(names(row)).or_default().push(row));
        let (mut missing, mut foreign, mut changed) = (Vec::new(), Vec::new(), Vec::new());
        for shader in &self.contents.shaders {
            let own = by_shader.remove(&shader.names).unwrap_or_default();
            if digest(own.iter().copied()) == shader.digest {
                continue;
            }
            let expected: Vec<Key> = self.contents.keys(shader).collect();
            let (wanted, held): (HashSet<&Key>, HashSet<&Key>) =
                (expected.iter().collect(), own.iter().map(|row| &row.key).collect());
            missing.extend(expected.iter().filter(|key| !held.contains(key)).map(describe));
            foreign.extend(own.iter().filter(|row| !wanted.contains(&row.key)).map(|row| describe(&row.key)));
            changed.extend(expected.first().filter(|_| wanted == held).map(Key::shader_name));
        }
        foreign.extend(rows.iter().filter(|row| by_shader.contains_key(&names(row))).map(|row| describe(&row.key)));
        let file = self.folder.join(RESULTS_FILE);
        let complaints = [
            ("missing", "lacks", "row", missing),
            ("foreign", "has, from another shard or run,", "row", foreign),
            ("foreign", "has other values or another order than the shard wrote, for", "shader", changed),
        ];
        let found = complaints.into_iter().filter(|(.., items)| !items.is_empty());
        found
            .map(|(kind, verb, noun, items)| format!("{kind}: {} {verb} {}", file.display(), listed(noun, items)))
            .collect()
    }

    /// A complaint about each other shard of its run that is not there.
    fn missing_shards(&self, is_there: impl Fn(usize) -> bool) -> Vec<String> {
        let count = self.shard.count;
        let mut absent = (0..count).filter(|&index| !is_there(index)).map(|index| Shard { index, count });
        let complaint = |shard: Shard| {
            let files = self.contents.corpus.iter().enumerate().filter(|&(index, _)| shard.holds(index));
            format!(
                "missing: shard {shard}, with the rows of {}",
                listed("file", files.map(|(_, (name, _))| name.clone()))
            )
        };
        let mut complaints: Vec<String> = absent.by_ref().take(NAMED).map(complaint).collect();
        complaints.extend(absent.next().map(|shard| format!("missing: more shards, from {shard} on")));
        complaints
    }
}

fn remove(table: &mut Value, key: &str) {
    table.as_object_mut().and_then(|table| table.remove(key));
}

fn describe(key: &Key) -> String {
    let seeds = describe_seeds(key.seed, key.scheduler_seed);
    format!("{} under {}, {seeds}, workload seed {}", key.shader_name(), key.configuration, key.workload_seed)
}

/// The count, and the first few on lines of their own.
fn listed(noun: &str, items: impl IntoIterator<Item = String>) -> String {
    let mut items = items.into_iter();
    let named: Vec<String> = items.by_ref().take(NAMED).map(|item| format!("\n    {item}")).collect();
    let (count, colon) = (named.len() + items.count(), if named.is_empty() { "" } else { ":" });
    let more = if count > named.len() { "\n    ..." } else { "" };
    format!("{}{colon}{}{more}", counted(count, noun), named.concat())
}
