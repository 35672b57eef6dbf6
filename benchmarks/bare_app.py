"""The least that a Shiny app can do: one input, one matplotlib density."""

import numpy as np
from matplotlib.figure import Figure
from scipy import stats
from shiny import App, render, ui


def server(input):
    @render.plot
    def main_chart():
        figure, rates, events = Figure(), np.linspace(0, 0.1, 300), int(input.count())
        figure.subplots().plot(rates, stats.beta.pdf(rates, events + 3, 497 - events))
        return figure


app = App(
    ui.page_fluid(ui.input_text("count", "Events", "7"), ui.output_plot("main_chart")), server
)
