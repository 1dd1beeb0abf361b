from minerisk.tables.cells.text import Cell as Cell
from minerisk.tables.cells.text import cell_text as cell_text
