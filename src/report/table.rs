//! Tables for a terminal.

use comfy_table::{CellAlignment, LineStyle, Table, TableStyle};

use crate::text;

/// Lays out `rows` under `header`. A heading that starts with `>` aligns its column to the right.
pub fn render(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table.load_style(TableStyle::new().header_separator(LineStyle::none().fill('-')));
    table.set_header(header.iter().map(|heading| heading.trim_start_matches('>')));
    for row in rows {
        table.add_row(row.iter().map(|cell| text::printable(cell)));
    }
    for (column, heading) in table.column_iter_mut().zip(header) {
        column.set_padding((0, 2));
        if heading.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt() + "\n"
}
