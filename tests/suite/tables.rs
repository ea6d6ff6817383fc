//! Tables as people and spreadsheets save them.

use crate::lab::Lab;
use crate::{assert_near, assert_says, template};
use fechner::studies::spectrograms::measures::physical_space;
use itertools::Itertools;

const TABLES: [(&str, &str); 3] = [
    ("stimulus,a,b,c\na,30,5,5\nb,4,30,6\nc,2,9,29\n", "choice"),
    (
        "series,level,k,n\nx,0.25,11,20\nx,0.5,14,20\nx,1.5,18,20\nx,2.5,20,20\n",
        "psychometric",
    ),
    (
        "observer,a,b,dissimilarity\np,w,x,1.5\np,w,y,2.25\np,w,z,3\np,x,y,1\np,x,z,2.5\np,y,z,1.25\n",
        "indscal",
    ),
];

fn as_saved(clean: &str) -> Vec<Vec<u8>> {
    let (heading, body) = clean.split_once('\n').unwrap();
    let texts = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        clean.replace(',', ";").replace('.', ","),
        clean.replace(',', "\t"),
        clean.replace('\n', "\r"),
        clean.replace(',', " , "),
        format!(
            "My results, 4 January\n\n{}\n,,,\n",
            clean.replace('\n', "\n\n")
        ),
        format!("{}\n{body}", heading.to_uppercase()),
        clean
            .lines()
            .map(|line| line.split(',').map(|cell| format!("\"{cell}\"")).join(","))
            .join("\n"),
    ];
    let utf16 = "\u{feff}"
        .encode_utf16()
        .chain(clean.encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    texts
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16])
        .collect()
}

#[test]
fn every_way_of_saving_a_table_gives_the_same_fit() {
    let lab = Lab::new();
    for (clean, model) in TABLES {
        let fit = |bytes: &[u8]| {
            lab.write("t.csv", bytes);
            lab.fits(&format!("t.csv --model {model} --samples 0"))
        };
        let expected = fit(clean.as_bytes());
        as_saved(clean).iter().for_each(|saved| {
            assert_eq!(fit(saved), expected, "{}", String::from_utf8_lossy(saved))
        });
    }
}

#[test]
fn doubtful_tables_are_refused_with_their_line_and_cause() {
    let lab = Lab::new();
    let cases = [
        (
            "series,level,k,n\nx,1,5,10\nX,2,6,10\nx,3,7,10\nx,4,8,10\n",
            ["t.csv:3", "a slip for `x`"],
        ),
        (
            "series,level,k,n\nname,deg,trials,trials\nx,1,5,10\nx,2,6,10\n",
            ["t.csv:2", "not a number"],
        ),
        (
            "stimulus,a,b\na,0.7,0.3\nb,0.2,0.8\n",
            ["t.csv:2", "not proportions"],
        ),
        (
            "stimulus;a;b\na;1,200;3\nb;2;8\n",
            ["t.csv:2", "decimals or thousands"],
        ),
        ("stimulus,a,b\na,7,3\nb,2\n", ["t.csv:3", "missing"]),
        (
            "stimulus,a,b,Total\na,7,3,10\nb,2,8,10\n",
            ["Total", "margin"],
        ),
        (
            "stimulus,a,c\na,7,3\nb,2,8\n",
            ["`c`", "not among the stimuli"],
        ),
        (
            "series,level,k,n\nx,1,5,10\nx,2,12,10\n",
            ["t.csv:3", "larger than n"],
        ),
        (
            "series,level,k,n\nx,0,5,5,10\nx,1,5,8,10\n",
            ["t.csv:2", "semicolons"],
        ),
    ];
    for (table, phrases) in cases {
        lab.write("t.csv", table);
        assert_says(&lab.refusal("fit t.csv"), &phrases);
    }
}

#[test]
fn response_columns_may_come_in_any_order() {
    let lab = Lab::new();
    lab.write("t.csv", "stimulus,b,a\na,3,7\nb,8,2\n");
    assert_eq!(lab.fits("t.csv")[0]["proportion_correct"], 0.75);
}

#[test]
fn a_sound_file_gives_its_long_term_spectrum_and_a_bad_one_is_refused_by_name() {
    let lab = Lab::new();
    let spec = hound::WavSpec {
        channels: 1,
        sample_rate: 8000,
        bits_per_sample: 16,
        sample_format: hound::SampleFormat::Int,
    };
    let mut writer = hound::WavWriter::create(lab.path("hum.wav"), spec).unwrap();
    let samples = (0..8000)
        .map(|index| 1e4 * (std::f64::consts::TAU * 1000.0 * f64::from(index) / 8000.0).sin());
    samples.for_each(|sample| writer.write_sample(sample as i16).unwrap());
    writer.finalize().unwrap();
    let faint = template("spectrogram-similarity")
        .replace("\"darkness\": 20", "\"darkness\": 0.4")
        .replace("\"noise_sd\": 15", "\"noise_sd\": 0");
    lab.write("p.json", faint.replace("stand-in-spectra.csv", "hum.wav"));
    lab.run("render p.json --stimulus 1 --out frame.png");
    let picture = lab.picture("frame.png");
    let darkest = (0..1920)
        .position_min_by_key(|x| {
            (400..680)
                .map(|y| u32::from(picture[y * 1920 + x][1]))
                .sum::<u32>()
        })
        .unwrap();
    // 1000 Hz is a quarter of the way to half the sampling rate, across 782 pixels.
    assert_near(darkest as f64, 960.0 - 782.0 / 4.0, 4.0);
    lab.write("hum.wav", "not a sound");
    assert_says(
        &lab.refusal("simulate p.json"),
        &["hum.wav", "not a usable WAV"],
    );
}

#[test]
fn the_stand_in_spectra_follow_the_reports_space() {
    let (design, space) = (
        fechner::studies::annotated(&crate::plan(&template("spectrogram-similarity"))),
        fechner::analysis::tables::space(&crate::lab::project("examples/getty/space.csv")).unwrap(),
    );
    let measures = design.measures(&space.stimuli);
    let ours = physical_space(&space.stimuli, &measures)
        .unwrap()
        .coordinates;
    for (axis, sign) in [1.0, -1.0, 1.0, 1.0].into_iter().enumerate() {
        assert!(
            sign * fechner::fit::statistics::line(
                ours.column(axis).as_slice(),
                space.coordinates.column(axis).as_slice()
            )
            .r >= 0.9,
            "dimension {axis}"
        );
    }
}
