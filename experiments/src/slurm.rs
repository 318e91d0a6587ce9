//! Writes a run as a Slurm job array of shards, with a job that merges them.
//!
//! Jobs may wait for hours, so they run from copies of the experiment and of this program. Every path
//! and option reaches the shell as one quoted word, and none stands in an `#SBATCH` line.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use genlab_reports::{PREVIOUS_FOLDER, Update};

use crate::host::write_program;
use crate::{Error, Output, Plan};

/// Within the output folder, it holds the scripts, the logs and the shards.
const FOLDER: &str = "slurm";
/// The most tasks in one array, which Slurm's default `MaxArraySize` of 1001 allows.
const ARRAY_TASKS: usize = 1000;

/// How to spread a run over a cluster whose nodes share its folders.
#[derive(Clone, Debug)]
pub struct JobArray {
    pub shards: NonZeroUsize,
    /// For each shard.
    pub cpus: NonZeroUsize,
    /// Further options for both calls of `sbatch`, each as one word.
    pub sbatch: Vec<String>,
    /// Whether the merge fails unless every cell is `ok`.
    pub strict: bool,
    /// Whether the merge compiles its report.
    pub pdf: bool,
    /// Whether shards of an earlier array are set aside, where they would otherwise resume.
    pub overwrite: bool,
}

impl JobArray {
    /// Writes the scripts. Gives the path of the one that submits the jobs, and the folders that earlier files were moved to.
    pub fn write(&self, plan: &Plan, output: &Output) -> Result<(PathBuf, Vec<PathBuf>), Error> {
        let out = std::path::absolute(&output.folder).map_err(Error::io("find", &output.folder))?;
        let here = std::env::current_dir().map_err(Error::io("find", Path::new("the working folder")))?;
        let prologue = format!("#!/bin/sh\nset -eu\nhere={}\nout={}\n", quote_path(&here)?, quote_path(&out)?);
        let (experiment, submit) = (plan.experiment().to_toml()?, self.submit(&out.join(FOLDER))?);

        let folder = output.folder.join(FOLDER);
        let mut update = Update::begin(&folder, FOLDER)?;
        update.write("experiment.toml", experiment)?;
        write_program(&update.staging().join("genlab"))?;
        for (name, body) in [("shard.sh", self.shard(plan)), ("merge.sh", self.merge()), ("submit.sh", submit)] {
            update.write(name, format!("{prologue}{body}"))?;
        }
        update.retire(self.overwrite.then(|| "shards".to_owned()));
        let old_scripts = update.commit(PREVIOUS_FOLDER)?;
        Ok((folder.join("submit.sh"), output.reserve()?.into_iter().chain(old_scripts).collect()))
    }

    /// An experiment has an external strategy only if the command line named or allowed it.
    fn shard(&self, plan: &Plan) -> String {
        let (experiment, count) = (plan.experiment(), self.shards);
        let external = if experiment.is_external() { " --allow-external" } else { "" };
        let cache = if experiment.import.workload_cache.is_none() { " --no-cache" } else { "" };
        format!(
            r#"cd "$here"
shard=$((${{1:-0}} + SLURM_ARRAY_TASK_ID))
exec "$out/{FOLDER}/genlab" run --experiment "$out/{FOLDER}/experiment.toml"{external}{cache} \
    --shard "$shard/{count}" --out "$out/{FOLDER}/shards/$shard-of-{count}"
"#
        )
    }

    fn merge(&self) -> String {
        let (count, strict) = (self.shards, if self.strict { " --strict" } else { "" });
        let pdf = if self.pdf { " --pdf" } else { "" };
        format!(
            r#"cd "$here"
set --
while [ $# -lt {count} ]; do set -- "$@" "$out/{FOLDER}/shards/$#-of-{count}"; done
exec "$out/{FOLDER}/genlab" merge "$@" --out "$out"{strict}{pdf}
"#
        )
    }

    /// The merge runs however the shards end, so that it can name those that are missing.
    fn submit(&self, folder: &Path) -> Result<String, Error> {
        let options =
            self.sbatch.iter().map(|option| Ok(format!(" {}", quote(option)?))).collect::<Result<String, Error>>()?;
        let (logs, count, cpus) = (log_option(folder)?, self.shards, self.cpus);
        Ok(format!(
            r#"# Arguments of this script go to sbatch. Running it again resumes the shards.
cd "$out/{FOLDER}"
set --{options} "$@"
logs={logs}
first=0 number=%a arrays=
while [ $first -lt {count} ]; do
    tasks=$(({count} - first < {ARRAY_TASKS} ? {count} - first : {ARRAY_TASKS}))
    array=$(sbatch --parsable --job-name=genlab --array=0-$((tasks - 1)) --cpus-per-task={cpus} --open-mode=append \
        "$logs/shard-$number.log" "$@" shard.sh $first)
    arrays=$arrays:${{array%%;*}}
    first=$((first + tasks))
    number=$((first / {ARRAY_TASKS}))%3a
done
merge=$(sbatch --parsable --job-name=genlab-merge --dependency="afterany$arrays" "$logs/merge.log" "$@" merge.sh)
printf 'Submitted the shards as job %s, and their merge as job %s.\nIts summary will be in %s\n' \
    "${{arrays#:}}" "${{merge%%;*}}" "$out/{FOLDER}/merge.log"
"#
        ))
    }
}

/// Slurm reads the whole path of a log as a pattern. After any backslash it expands nothing, so all shards share a log.
fn log_option(folder: &Path) -> Result<String, Error> {
    let folder = folder.to_str().ok_or_else(|| unquotable(folder))?;
    let escaped = if folder.contains('\\') { folder.replace('\\', r"\\") } else { folder.replace('%', "%%") };
    quote(&format!("--output={escaped}"))
}

fn unquotable(word: &Path) -> Error {
    Error::io("quote", word)(std::io::Error::other("it is not plain text"))
}

fn quote(word: &str) -> Result<String, Error> {
    shlex::try_quote(word).map(String::from).map_err(|_| unquotable(Path::new(word)))
}

fn quote_path(path: &Path) -> Result<String, Error> {
    quote(path.to_str().ok_or_else(|| unquotable(path))?)
}
