//! Finding, naming and hashing shader files.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use genlab_corpus::{ShaderFile, builtin, discover, sources_of_binaries};
use genlab_frontend::ReadOptions;
use tempfile::TempDir;

const SOURCE: &str = "@compute @workgroup_size(1)\nfn main() {}\n";

fn tree(files: &[&str]) -> TempDir {
    let root = TempDir::new().unwrap();
    for file in files {
        let path = root.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, SOURCE).unwrap();
    }
    root
}

fn keys(files: &[ShaderFile]) -> Vec<String> {
    files.iter().map(|file| format!("{}:{}", file.suite, file.name)).collect()
}

fn found(root: &Path, paths: &[&str]) -> Vec<String> {
    keys(&discover(paths.iter().map(|path| root.join(path))).unwrap())
}

fn refusal(file: &ShaderFile) -> String {
    file.load(&ReadOptions::default()).unwrap_err().to_string()
}

#[test]
fn folders_are_walked_and_sorted() {
    let root = tree(&["b/deep/z.WGSL", "b/mes fichiers é/y.Comp", "b/a.spv", "b/notes.txt"]);
    assert_eq!(found(root.path(), &["b"]), ["b:a.spv", "deep:z.WGSL", "mes fichiers é:y.Comp"]);
}

#[test]
fn clashing_keys_take_more_of_the_path() {
    let root = tree(&["x/old/fx/a.wgsl", "y/old/fx/a.wgsl", "new/fx/a.wgsl", "other/fx/b.wgsl"]);
    let expected = ["fx:b.wgsl", "new/fx:a.wgsl", "x/old/fx:a.wgsl", "y/old/fx:a.wgsl"];
    assert_eq!(found(root.path(), &["."]), expected);
    assert_eq!(found(root.path(), &["y", "other", "x", "new"]), expected);
}

#[test]
fn a_file_counts_once_however_it_is_reached() {
    let root = tree(&["s/a.wgsl", "s/t/notes.txt"]);
    assert_eq!(found(root.path(), &["s/a.wgsl", "s", "s/t/../a.wgsl", "s/t/.."]), ["s:a.wgsl"]);
}

#[test]
fn a_source_is_paired_with_its_binary() {
    let root = tree(&["s/a.comp", "s/a.comp.spv", "s/b.comp.wgsl", "s/b.COMP.SPV", "s/c.wgsl", "s/c.spv", "s/a.frag"]);
    let files = discover([root.path()]).unwrap();
    let pairs: Vec<_> = sources_of_binaries(&files).iter().map(|pair| pair.map(|at| &*files[at].name)).collect();
    assert_eq!(pairs, [["a.comp", "a.comp.spv"], ["b.comp.wgsl", "b.COMP.SPV"]]);
}

#[test]
fn a_missing_path_is_an_error_but_an_unknown_file_is_an_item() {
    let root = tree(&["notes.txt"]);
    assert!(discover([root.path().join("absent")]).unwrap_err().to_string().contains("absent"));
    let files = discover([root.path().join("notes.txt")]).unwrap();
    assert!(refusal(&files[0]).contains("notes.txt: the name does not say the language"));
    assert_eq!(files[0].hash(None, &BTreeMap::new()), None);
}

#[cfg(unix)]
#[test]
fn bad_links_cost_only_themselves() {
    let root = tree(&["s/good.wgsl"]);
    for (target, link) in
        [(".", "s/again"), ("nowhere", "s/broken.wgsl"), ("nowhere", "s/ignored"), ("good.wgsl", "s/same.wgsl")]
    {
        std::os::unix::fs::symlink(target, root.path().join(link)).unwrap();
    }
    let files = discover([root.path()]).unwrap();
    assert_eq!(keys(&files), ["s:again", "s:broken.wgsl", "s:good.wgsl"]);
    assert!(refusal(&files[0]).contains("loops back"));
    assert!(refusal(&files[1]).contains("cannot be read"));
    assert_eq!(files[2].load(&ReadOptions::default()).unwrap().entry_points().len(), 1);
}

#[test]
fn the_hash_follows_the_text_and_not_how_it_was_saved() {
    let root = tree(&["a.wgsl"]);
    fs::write(root.path().join("b.wgsl"), format!("\u{feff}{}", SOURCE.replace('\n', "\r\n"))).unwrap();
    fs::write(root.path().join("c.wgsl"), SOURCE.replace('1', "2")).unwrap();
    let hashes: Vec<String> =
        discover([root.path()]).unwrap().iter().map(|file| file.hash(None, &BTreeMap::new()).unwrap()).collect();
    assert_eq!(hashes[0], hashes[1]);
    assert_ne!(hashes[0], hashes[2]);
}

#[test]
fn the_hash_follows_includes_macros_and_constants_and_not_the_folder() {
    let hash = |included: u32, defined: u32, constants: &[(u32, u32)]| {
        let root = TempDir::new().unwrap();
        let source =
            "#version 450\n#include \"a.h\"\nlayout(binding = 0) buffer B { int x; };\nvoid main() { x = A + D; }";
        fs::write(root.path().join("a.comp"), source).unwrap();
        fs::write(root.path().join("a.h"), format!("#define A {included}\n")).unwrap();
        let mut options = ReadOptions::default();
        options.defines.push(("D".into(), defined.to_string()));
        let file = &discover([root.path()]).unwrap()[0];
        file.hash(
            Some(&file.load(&options).unwrap()),
            &constants.iter().map(|&(id, value)| (id.to_string(), value.into())).collect(),
        )
        .unwrap()
    };
    let plain = hash(1, 1, &[]);
    assert_eq!(hash(1, 1, &[]), plain);
    assert_ne!(hash(2, 1, &[]), plain);
    assert_ne!(hash(1, 2, &[]), plain);
    assert_ne!(hash(1, 1, &[(0, 1)]), plain);
    assert_ne!(hash(1, 1, &[(0, 1)]), hash(1, 1, &[(0, 2)]));
}

#[test]
fn every_file_of_the_shaders_folder_is_built_in() {
    let on_disk = discover([Path::new(env!("CARGO_MANIFEST_DIR")).join("shaders")]).unwrap();
    let all = builtin();
    assert_eq!(keys(&all[..on_disk.len()]), keys(&on_disk));
    assert!(all[on_disk.len()..].iter().all(|file| file.suite == "vello"));
    assert!(all.is_sorted_by_key(|file| (file.suite.clone(), file.name.clone())));
}
