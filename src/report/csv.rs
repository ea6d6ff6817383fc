//! A figure's numbers as CSV.

use crate::analysis::figure::{Chart, Figure};
use crate::base::table::{inert, to_csv};
use crate::fit::Confusion;

pub fn numbers(figure: &Figure) -> Vec<u8> {
    to_csv(match figure {
        Figure::Heat(_, table) => table_rows(table),
        Figure::Chart(chart) => chart_rows(chart),
    })
}

fn table_rows(table: &Confusion) -> Vec<Vec<String>> {
    let mut heading = vec!["stimulus".to_owned()];
    heading.extend(table.responses.iter().map(|name| inert(name)));

    let mut rows = vec![heading];
    for (stimulus, counts) in table.stimuli.iter().zip(table.counts.row_iter()) {
        let mut row = vec![inert(stimulus)];
        row.extend(counts.iter().map(|&count| number(count)));
        rows.push(row);
    }
    rows
}

fn chart_rows(chart: &Chart) -> Vec<Vec<String>> {
    let [across, up] = &chart.axes;
    let heading = ["series", "label", &across.label, &up.label, "low", "high"]
        .map(|name| inert(if name.is_empty() { "x" } else { name }));

    let mut rows = vec![heading.to_vec()];
    for series in &chart.series {
        for mark in &series.marks {
            let name_on_axis = across.names.get(mark.x.round() as usize);
            rows.push(vec![
                inert(&series.name),
                inert(name_on_axis.unwrap_or(&mark.label)),
                number(mark.x),
                number(mark.y.value),
                number(mark.y.low),
                number(mark.y.high),
            ]);
        }
    }
    rows
}

fn number(value: f64) -> String {
    if value.is_finite() {
        value.to_string()
    } else {
        String::new()
    }
}
