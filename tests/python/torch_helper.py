"""torch_responses, for a Python that has PyTorch. It needs no pytest."""

import tempfile
import unittest

import numpy as np
import torch
from torch import nn

import numerus
from numerus.number_units import analyze, torch_responses


class TorchResponses(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)
        self.model = nn.Sequential(
            nn.Conv2d(3, 4, 5, 4), nn.ReLU(inplace=True), nn.BatchNorm2d(4), nn.Dropout(0.5))
        self.images = np.random.default_rng(1).random((5, 32, 32), np.float32)

    def test_it_records_what_the_layers_give_in_evaluation(self):
        self.model[3].eval()
        found = torch_responses(self.model, ["3", "0"], mean=0.5, std=[1, 2, 4])(self.images)
        gray = torch.from_numpy(self.images) - 0.5
        convolved = self.model[0](torch.stack([gray, gray / 2, gray / 4], 1))
        self.assertEqual(list(found), ["3", "0"])
        self.assertTrue(torch.allclose(found["0"], convolved, atol=1e-6))
        self.assertTrue(torch.allclose(found["3"], convolved.relu(), atol=1e-4))
        self.assertEqual([part.training for part in self.model], [True, True, True, False])
        self.assertEqual(self.model[2].num_batches_tracked, 0)
        self.assertFalse(self.model[0]._forward_hooks)

    def test_it_finds_the_first_tensor(self):
        self.model[3].forward = lambda x: {"name": "maps", "loss": None, "both": ((), 2 * x, x)}
        found = torch_responses(self.model, [2, 3])(self.images)
        self.assertTrue(found["3"].equal(2 * found["2"]))

    def test_layers_that_cannot_be_recorded(self):
        with self.assertRaisesRegex(numerus.UsageError, "no layer 'conv'.*0, 1, 2, 3"):
            torch_responses(self.model, "conv")
        with self.assertRaisesRegex(numerus.InputError, "runs twice"):
            torch_responses(self.model.append(self.model[1]), "1")(self.images)
        self.model[0].spare = nn.ReLU()
        with self.assertRaisesRegex(numerus.InputError, "never called"):
            torch_responses(self.model, "0.spare")(self.images)

    def test_the_battery_takes_it_and_refuses_a_module_in_training(self):
        with tempfile.TemporaryDirectory() as out:
            small = {"numbers": [1, 4, 16], "images": 4, "side": 32, "out": out}
            result = analyze(responses=torch_responses(self.model, "2"), **small)
            self.assertEqual(result.summary["layers"]["2"]["units"], 4 * 7 * 7)
            with self.assertRaisesRegex(numerus.InputError, "depends on the other images"):
                analyze(responses=lambda x: self.model(torch.tensor(np.stack([x] * 3, 1))), **small)


unittest.main()
